"""examples/train.sbatch, with stand-ins for Slurm's commands and the test as its controller."""

import contextlib
import os
import shlex
import signal
import subprocess
from pathlib import Path

import pytest
import samples
from harness import BUILD, ENVIRONMENT, ROOT, wait_for_a_checkpoint, weights
from launching import LEAVE_PID, needs_mpi, on_ranks, pid_of

pytestmark = needs_mpi

FLAGS = f"rows.csv {samples.EVOLVE} --members 3 --epochs 100 --device cpu"

# A task knows its place from Slurm's variables alone.
AS_A_TASK = f"""{LEAVE_PID}
    export SLURM_STEP_NUM_TASKS=$OMPI_COMM_WORLD_SIZE SLURM_PROCID=$OMPI_COMM_WORLD_RANK
    unset OMPI_COMM_WORLD_SIZE OMPI_COMM_WORLD_RANK"""


@pytest.fixture(autouse=True)
def _data(_in_an_empty_folder):
    samples.write_documents("rows.csv")


def write_command(name, text):
    path = Path("bin", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/usr/bin/env bash\n{text}\n")
    path.chmod(0o755)


def start_job(fast, tasks, flags, script=AS_A_TASK):
    ranks = on_ranks(fast, tasks, *[script] * tasks)
    write_command(
        "srun",
        f"""while [[ $1 == --* ]]; do shift; done
        exec env -u SLURM_JOB_ID {shlex.join(ranks.launcher)} "$@" """,
    )
    write_command("scontrol", 'echo "$@" >>requests')
    path = os.pathsep.join([str(Path("bin").absolute()), str(BUILD), ENVIRONMENT["PATH"]])
    return subprocess.Popen(
        [ROOT / "examples/train.sbatch", "model.h5", *flags.split()],
        env={**ENVIRONMENT, **ranks.environment, "PATH": path, "SLURM_JOB_ID": "42"},
        stderr=subprocess.PIPE,
        text=True,
    )


def signal_tasks(tasks, number):
    for pid in [pid_of(rank) for rank in range(tasks)]:
        with contextlib.suppress(ProcessLookupError):  # another's signal has stopped it
            os.kill(pid, number)


def end_of(job):
    errors = job.communicate()[1]
    return job.returncode, errors


def test_a_job_outlives_pre_emption_and_its_time_limit(fast):
    job = start_job(fast, 3, f"{FLAGS} --checkpoint-every 0")
    wait_for_a_checkpoint(job)
    job.terminate()
    signal_tasks(3, signal.SIGTERM)
    status, errors = end_of(job)
    assert status == 128 + signal.SIGTERM, errors  # an exit: the shell waited for the ranks
    assert "saved model.h5.partial" in errors
    assert not Path("requests").exists()  # scancel sends the same signal

    job = start_job(fast, 2, f"{FLAGS} --checkpoint-every 0")
    next(line for line in job.stderr if line.startswith("resuming"))
    signal_tasks(2, signal.SIGUSR1)
    assert end_of(job)[0] == 128 + signal.SIGUSR1
    assert Path("requests").read_text() == "requeue 42\n"

    for said in ("resuming", "finished model already"):
        status, errors = end_of(start_job(fast, 2, FLAGS))
        assert (status, said in errors) == (0, True), errors
    assert Path("requests").read_text() == "requeue 42\n"
    fast.train(FLAGS, output="alone.h5")
    assert Path("model.h5").read_bytes() == Path("alone.h5").read_bytes()


@pytest.mark.parametrize(
    ("flags", "script", "status", "message"),
    [
        (f"missing.csv {FLAGS}", AS_A_TASK, 1, "missing.csv"),
        (FLAGS, "kill -USR1 $$", 128 + signal.SIGUSR1, "raise sbatch --time"),
    ],
    ids=["failure", "no-progress"],
)
def test_a_job_that_would_get_no_further_is_not_requeued(fast, flags, script, status, message):
    found, errors = end_of(start_job(fast, 2, flags, script))
    assert (found, message in errors) == (status, True), errors
    assert not Path("requests").exists()


def test_a_batch_script_without_srun_trains_alone(fast):
    fast.environment.update(SLURM_NTASKS="4", SLURM_PROCID="0")
    assert weights(fast.train("rows.csv", samples.EVOLVE))


def test_tasks_that_mpi_does_not_join_are_refused(fast):
    lone = on_ranks(fast, 1, "unset OMPI_COMM_WORLD_SIZE; export SLURM_STEP_NUM_TASKS=2")
    errors = lone.run("train", FLAGS, "-o model.h5", status=1).stderr
    assert "MPI sees 1: use srun --mpi=pmix" in errors
