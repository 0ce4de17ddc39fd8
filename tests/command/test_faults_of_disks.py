"""Writes, syncs, renames and reads that fail."""

from pathlib import Path

import pytest
import samples
from faults import each_fault
from harness import files_here, stop_at_a_checkpoint

CAUSES = {
    "full": "No space left on device",
    "write": "Input/output error",
    "fsync": "Input/output error",
    "rename": "Input/output error",
}


@pytest.mark.parametrize("kind", CAUSES)
def test_a_failed_save_keeps_the_checkpoint_before_it(graft, fast, kind):
    samples.write_documents("rows.csv")
    flags = "rows.csv --members 1 --hidden 4 --pool 2 --generations 1 --epochs 2 --batch 32"
    graft.train(flags, output="alone.h5")
    for result in each_fault(graft, kind, "train", flags, "-o model.h5 --checkpoint-every 0"):
        assert "cannot write" in result.stderr.splitlines()[-1]
        assert CAUSES[kind] in result.stderr.splitlines()[-1]
        assert set(files_here()) <= {"alone.h5", "model.h5.partial", "rows.csv"}
        graft.train(flags, "--resume")
        assert Path("model.h5").read_bytes() == Path("alone.h5").read_bytes()
