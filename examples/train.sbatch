#!/usr/bin/env bash
# sbatch [SLURM'S FLAGS] examples/train.sbatch MODEL DATA... [GRAFT'S FLAGS]
#   Trains with a rank on each GPU, through pre-emptions and time limits: see docs/clusters.md.
#SBATCH --job-name=graft
#SBATCH --ntasks=4
#SBATCH --gpus-per-task=1
#SBATCH --cpus-per-task=8
#SBATCH --time=4:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -u

model=${1:?give the model to write, and then the data and flags of graft train}
shift

last_save() {
    stat --format=%y "$model.partial" 2>/dev/null
}

# Slurm ends the job when this shell exits, so it must outlive the ranks while they save.
trap : TERM

saved_before=$(last_save)
srun --mpi=pmix --kill-on-bad-exit --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    graft train "$@" -o "$model" --resume
status=$?

# Slurm requeues a job that it pre-empts, but not one that runs out of time.
if [[ $status == $((128 + $(kill -l USR1))) ]]; then
    if [[ $(last_save) != "$saved_before" ]]; then
        scontrol requeue "$SLURM_JOB_ID"
    else
        echo "The time ran out before a checkpoint was saved: raise sbatch --time." >&2
    fi
fi
exit "$status"
