# shellcheck shell=bash
# Bash completion for graft, from its --help. Where this offers nothing, Bash offers files.

_graft() {
    local program=${1/#\~/$HOME} word=$2 flag=$3 offered
    if [[ $word == = ]]; then # Bash splits --flag=value in three
        word=
    elif [[ $flag == = ]]; then
        flag=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    if ((COMP_CWORD == 1)) || [[ $flag == help ]]; then
        offered="--help --version $("$program" --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p')"
    elif [[ $word == -* ]]; then
        offered="--help $("$program" help "${COMP_WORDS[1]}" | sed -n 's/^  \(--[^ ]*\).*/\1/p')"
    else
        offered=$("$program" help "${COMP_WORDS[1]}" | awk -v flag="$flag" '
            /^  --/ && $1 == flag && $2 ~ /[|]/ { gsub(/\[.*\]|[|][A-Z]+/, "", $2); print $2 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "${offered//|/ }" -- "$word")
}

complete -o default -F _graft graft
