"""Stopping, resuming, and what is left after a failure."""

import os
import resource
import signal
from pathlib import Path

import numpy as np
import pytest
import samples
from harness import arrays, files_here, stop_at_a_checkpoint, weights, write_table

LONG = "rows.csv --members 2 --hidden 6 --pool 2 --generations 1 --epochs 30 --batch 16"


@pytest.fixture
def stopped(graft):
    samples.write_documents("rows.csv")
    stop_at_a_checkpoint(graft, LONG)
    return Path("model.h5.partial").read_bytes()


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_stopped_run_resumes_to_the_same_file(graft, job, signal_number):
    data, flags = job
    flags += " --epochs 30" if data == "rows.csv" else " --ae-rounds 60 --patience 3 --members 3"
    graft.train(data, flags, output="alone.h5")
    stop_at_a_checkpoint(graft, data, flags, "--resume", signal_number=signal_number)
    assert not Path("model.h5").exists()
    assert "resuming" in graft.run("train", data, flags, "-o model.h5 --resume").stderr
    assert Path("model.h5").read_bytes() == Path("alone.h5").read_bytes()
    assert not Path("model.h5.partial").exists()


def test_a_signal_saves_although_no_checkpoint_is_due(graft):
    samples.write_documents("rows.csv")
    process = graft.start("train", LONG, "--epochs 100000 -o model.h5")
    next(line for line in process.stderr if line.startswith("evolve on"))
    process.terminate()
    assert "--resume" in process.communicate()[1]
    assert process.returncode == 128 + signal.SIGTERM
    assert files_here() == ["model.h5.partial", "rows.csv"]


def test_resuming_uses_the_stored_settings(graft, stopped):
    assert weights(graft.train("rows.csv --resume --seed 00")) == weights(
        graft.train(LONG, output="b.h5")
    )


def test_resuming_a_finished_run_changes_nothing(graft, job):
    graft.train(*job, "--resume")
    before = Path("model.h5").stat()
    assert "finished model already" in graft.run("train", *job, "-o model.h5 --resume").stderr
    assert Path("model.h5").stat().st_mtime_ns == before.st_mtime_ns


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ("", 1, "continue it with --resume, or start afresh with --force"),
        ("--resume --hidden 7", 2, "--hidden 7 conflicts"),
        ("--resume --seed 1", 2, "--seed 1 conflicts"),
        ("--resume --force", 2, "choose one"),
        ("--resume --unlabeled rows.csv", 1, "other data"),
    ],
)
def test_a_checkpoint_is_kept_from_another_run(graft, stopped, flags, status, message):
    assert message in graft.refuses("train", LONG, "-o model.h5", flags, status=status)
    assert Path("model.h5.partial").read_bytes() == stopped


def test_data_is_known_by_its_content(graft, stopped):
    rows = samples.documents()
    write_table("moved.tsv", ["label", "text"], rows, delimiter="\t")
    write_table("rows.csv", ["label", "text"], [(rows[0][0], rows[0][1] + " more"), *rows[1:]])
    assert "other data" in graft.refuses("train", "rows.csv -o model.h5 --resume")
    assert "resuming" in graft.run("train", "moved.tsv -o model.h5 --resume").stderr


def test_force_starts_afresh(graft, stopped):
    model = graft.train("rows.csv --force", samples.EVOLVE, "--hidden 4")
    assert model["weights/autoencoder/weights"].shape[2] == 4
    assert not Path("model.h5.partial").exists()


def test_a_checkpoint_predicts_with_a_warning(graft, stopped):
    result = graft.run("predict", "model.h5.partial rows.csv")
    assert "unfinished run" in result.stderr
    assert len(result.stdout.splitlines()) == 61


def test_divergence_keeps_the_last_good_checkpoint(graft, job):
    data, flags = job
    rate = "--rate 1e38" if data == "rows.csv" else "--sup-rate 1e38"
    message = graft.refuses("train", data, flags, rate, "-o model.h5 --checkpoint-every 0")
    assert "NaN or infinite" in message
    assert "the last good checkpoint is model.h5.partial" in message
    assert files_here() == ["model.h5.partial", data]
    kept = arrays("model.h5.partial")
    assert all(np.isfinite(kept[name]).all() for name in [*weights(kept), "checkpoint/weights"])


def test_a_full_disk_keeps_the_checkpoint(graft, stopped):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    graft.environment["LSAN_OPTIONS"] = "detect_leaks=0"  # HDF5 keeps a file that it cannot close
    flags = "-o model.h5 --resume --checkpoint-every 0"
    message = graft.refuses("train", LONG, flags, preexec_fn=limit_files)
    assert "model.h5.partial: File too large" in message
    assert Path("model.h5.partial").read_bytes() == stopped
    assert files_here() == ["model.h5.partial", "rows.csv"]


def test_training_outlives_the_reader_of_its_progress(graft, job):
    reader, writer = os.pipe()
    os.close(reader)
    graft.run("train", *job, "-o model.h5", stderr=writer)
    os.close(writer)
    assert Path("model.h5").exists()


def test_divergence_names_no_other_runs_checkpoint(graft, stopped):
    assert "checkpoint" not in graft.refuses("train", LONG, "-o model.h5 --force --rate 1e38")
