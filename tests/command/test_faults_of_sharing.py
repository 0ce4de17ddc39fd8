"""Files that several processes use at once, or several devices in turn."""

import os
import shutil
import time
from pathlib import Path

import samples
from faults import BRIEF, each_fault, with_fault
from harness import (
    ROOT,
    arrays,
    assert_close,
    files_here,
    wait_for_a_checkpoint,
    weights,
)

ENDLESS = f"rows.csv {samples.EVOLVE} --epochs 100000 -o model.h5 --checkpoint-every 0"


def kill(*processes):
    for process in processes:
        process.kill()
        process.communicate()


def test_of_runs_that_start_together_one_trains_and_its_death_blocks_nobody(fast):
    samples.write_documents("rows.csv")
    runs = [fast.start("train", ENDLESS, "--resume") for _ in range(4)]
    try:
        for _ in range(30_000):
            if len(ended := [run for run in runs if run.poll() is not None]) >= 3:
                break
            time.sleep(0.002)
        assert [run.returncode for run in ended] == [1, 1, 1]
        assert all("another run is writing" in run.stderr.read() for run in ended)
        (survivor,) = set(runs) - set(ended)
        wait_for_a_checkpoint(survivor)
        assert "another run is writing" in fast.refuses("train", "rows.csv -o model.h5 --force")
        assert survivor.poll() is None
    finally:
        kill(*runs)
    assert Path("model.h5.lock").exists()
    fast.train("rows.csv --force", BRIEF["rows.csv"])
    assert files_here() == ["model.h5", "rows.csv"]


def test_a_checkpoint_predicts_while_a_run_keeps_replacing_it(fast):
    samples.write_documents("rows.csv")
    process = fast.start("train", ENDLESS)
    try:
        wait_for_a_checkpoint(process)
        for _ in range(int(os.environ.get("GRAFT_KILLS", 5))):
            assert len(fast.table("predict", "model.h5.partial rows.csv")) == 60
        assert process.poll() is None
    finally:
        kill(process)


def test_a_model_that_is_replaced_during_any_read_predicts_as_it_was(fast):
    shutil.copy(ROOT / "tests/formats/rows.csv", ".")
    shutil.copy(ROOT / "tests/formats/2/evolve.h5.partial", "model.h5")
    shutil.copy(ROOT / "tests/formats/2/cotrain.h5", "next.h5")

    def check(result, undisturbed):
        assert "next.h5" not in result.files
        assert (result.returncode, result.stdout) == (0, undisturbed.stdout)

    each_fault(fast, "swap", "predict model.h5 rows.csv", check, few=4)


def test_a_checkpoint_moves_to_a_gpu_and_back(gpu, graft, job):
    words = (*job, "--precision fp32")
    expected = graft.train(*words, output="alone.h5")
    words = ("train", *words, "-o model.h5 --resume --checkpoint-every 0")
    positions = []
    for device in (graft, gpu):
        with_fault(device, "rename 2", "log").refuses(*words)  # after one save
        positions.append(tuple(arrays("model.h5.partial")["checkpoint/position"]))
    assert positions[0] < positions[1]
    assert "resuming" in graft.run(*words).stderr
    found = arrays("model.h5")
    for name in [*weights(expected), "history/losses"]:
        assert_close(found[name], expected[name], 2e-3)
