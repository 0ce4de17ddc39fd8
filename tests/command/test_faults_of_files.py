"""Damaged and foreign files give a clear error or the right result."""

import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
import samples
from faults import BRIEF, EXTENT, PAGED, contents_here, untimed, write_many_rows
from harness import ROOT

FORMATS = ROOT / "tests/formats"
TRIALS = 500 if EXTENT else 15


def flip_a_bit(whole, chance):
    bit, changed = chance.integers(8 * len(whole)), bytearray(whole)
    changed[bit // 8] ^= 1 << bit % 8
    return f"bit {bit} flipped", changed


def cut_short(whole, chance):
    length = chance.integers(len(whole))
    return f"cut to {length} bytes", whole[:length]


def lose_a_sector(whole, chance):
    start, changed = 512 * chance.integers(len(whole) // 512), bytearray(whole)
    changed[start : start + 512] = bytes(512)
    return f"zeros from byte {start}", changed


def check_damage(graft, path, words):
    """The words are run on the file whole, and then on each damaged copy."""
    before, chance = contents_here(), np.random.default_rng(0)
    expected = untimed(graft.run(*words.split()).stdout), contents_here()
    refused = 0
    for trial in range(TRIALS):
        damage = [flip_a_bit, cut_short, flip_a_bit, lose_a_sector, flip_a_bit][trial % 5]
        what, changed = damage(before[path], chance)
        for name in set(contents_here()) - set(before):
            Path(name).unlink()
        Path(path).write_bytes(changed)
        result = graft.run(*words.split(), status=[0, 1])
        if result.returncode:
            refused += 1
            assert path in result.stderr.splitlines()[-1], what
            assert expected[0].startswith(result.stdout), what
            assert contents_here() == {**before, path: changed}, what
        else:
            files = {**expected[1], path: changed} if path in expected[1] else expected[1]
            assert (untimed(result.stdout), contents_here()) == (expected[0], files), what
    print(f"{refused} of {TRIALS} refused, and the others right")
    assert refused >= TRIALS // 5


@pytest.mark.parametrize("released", ["1/cotrain.h5", "2/cotrain.h5", "2/evolve.h5"])
def test_a_damaged_model_never_predicts_wrongly(fast, released):
    shutil.copy(FORMATS / "rows.csv", ".")
    shutil.copy(FORMATS / released, "model.h5")
    check_damage(fast, "model.h5", "predict model.h5 rows.csv")


@pytest.mark.parametrize("method", ["evolve", "cotrain"])
def test_a_damaged_checkpoint_never_resumes_wrongly(fast, method):
    shutil.copy(FORMATS / "rows.csv", ".")
    shutil.copy(FORMATS / f"2/{method}.h5.partial", "model.h5.partial")
    check_damage(fast, "model.h5.partial", "train rows.csv -o model.h5 --resume")


@pytest.mark.parametrize(
    "words", ["predict model.h5 corpus.h5", f"train corpus.h5 {BRIEF['rows.csv']} -o new.h5"]
)
def test_a_damaged_corpus_is_never_read_wrongly(fast, words):
    samples.write_documents("rows.csv")
    fast.train("rows.csv", BRIEF["rows.csv"])
    fast.run("prepare", "rows.csv -o corpus.h5")
    check_damage(fast, "corpus.h5", words)


def test_nor_is_one_that_is_read_in_place(fast):
    write_many_rows(fast)
    check_damage(fast, "many.h5", PAGED.format("many.h5"))


def test_a_newer_corpus_and_another_programs_file_are_refused(graft):
    """test_model_files.py has the same for models."""
    samples.write_documents("rows.csv")
    graft.run("prepare", "rows.csv -o newer.h5")
    with h5py.File("newer.h5", "r+") as file:
        file["format_version"][0] += 1
    assert "upgrade graft" in graft.refuses("train", "newer.h5 -o model.h5")
    for value in ("another's", np.eye(3), h5py.SoftLink("/format")):
        with h5py.File("other.h5", "w") as file:
            file["format"] = value
        assert "not a graft corpus" in graft.refuses("train", "other.h5 -o model.h5")
        assert "not a graft model" in graft.refuses("predict", "other.h5 rows.csv")
