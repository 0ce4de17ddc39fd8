"""Several ranks under Open MPI, kept to this machine's loopback."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
from harness import BUILD

needs_mpi = pytest.mark.skipif(
    not (shutil.which("mpirun") and (BUILD / "libgraft-mpi.so").exists()),
    reason="several ranks need Open MPI",
)

ON_LOOPBACK = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",  # as in a container
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_btl": "self,tcp",
    "OMPI_MCA_btl_tcp_if_include": "lo",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_mpi_yield_when_idle": "1",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",  # of the others, once a rank has failed
    "OMPI_MCA_plm_rsh_agent": "false",  # in place of ssh
    "HWLOC_COMPONENTS": "-gl,-opencl",  # which look for displays and cards
    "LSAN_OPTIONS": "detect_leaks=0",  # Open MPI has its own
}
MPIRUN = "mpirun --oversubscribe --bind-to none --stdin none --timeout 200"
LEAVE_PID = "exec 9>$OMPI_COMM_WORLD_RANK.pid; flock 9; echo $$ >&9"


def on_ranks(graft, count, *scripts, hosts="localhost"):
    """The same build under mpirun. Each rank first runs its line of shell, if it has one."""
    cases = "".join(f"{rank}) {script};; " for rank, script in enumerate(scripts))
    shell = f'case $OMPI_COMM_WORLD_RANK in {cases}esac; exec "$@"'
    folders = [graft.environment.get("LD_LIBRARY_PATH"), str(BUILD)]
    return replace(
        graft,
        environment={
            **graft.environment,
            **ON_LOOPBACK,
            # Jobs that share this folder race to remove it, and each of pytest's workers has one.
            "OMPI_MCA_orte_tmpdir_base": str(Path.cwd().parent),
            # The sanitized build has no plug-in of its own.
            "LD_LIBRARY_PATH": ":".join(filter(None, folders)),
        },
        launcher=(*MPIRUN.split(), "--host", hosts, "-n", str(count), "sh", "-c", shell, "sh"),
    )


def on_two_machines(graft, *scripts):
    """Two ranks on each. A stand-in for ssh starts both of Open MPI's daemons here."""
    agent = Path("agent").absolute()
    agent.write_text(
        """#!/bin/sh
        while [ "${1#-}" != "$1" ]; do shift; done
        export OMPI_MCA_orte_tmpdir_base="$PWD/$1"
        mkdir "$1" && shift && exec sh -c "$*"
        """
    )
    agent.chmod(0o755)
    ranks = on_ranks(graft, 4, *scripts, hosts="127.0.0.2:2,127.0.0.3:2")
    del ranks.environment["OMPI_MCA_orte_tmpdir_base"]
    ranks.environment["OMPI_MCA_plm_rsh_agent"] = str(agent)
    ranks.environment["TMPDIR"] = str(Path.cwd())
    return ranks


def pid_of(rank):
    return int(Path(f"{rank}.pid").read_text())


def has_ended(rank, within):
    """A rank keeps its file locked while it lives. mpirun does not wait for those it kills."""
    return subprocess.run(["flock", "--wait", str(within), f"{rank}.pid", "true"]).returncode == 0
