"""MATLAB files in the layouts that researchers pass around."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import samples
from harness import strings, weights
from samples import cell
from scipy.io import savemat
from scipy.sparse import csc_matrix

DENSE, COUNTS, LABELS = samples.views()
VIEWS = cell(DENSE, COUNTS)

SAME_SAMPLES = {
    "dense counts": {"X": VIEWS, "y": LABELS},
    "small integers": {"fea": cell(DENSE, COUNTS.astype("u1")), "gt": LABELS.astype("i2")[:, None]},
    "samples in columns": {"data": cell(DENSE.T, csc_matrix(COUNTS.T)), "Y": LABELS},
    "labels for each view": {"X": VIEWS, "truelabel": cell(LABELS, LABELS)},
    "labels as strings": {"X": VIEWS, "labels": cell(*(f"{label:.0f}" for label in LABELS))},
    "numbered variables": {"V1": DENSE, "V2": COUNTS, "label": LABELS},
    "other variables": {"about": "text", "X": VIEWS.T, "label": LABELS, "k": 3},
}


@pytest.fixture
def expected(graft):
    samples.write_views("clean.mat")
    return weights(graft.train("clean.mat", samples.COTRAIN))


@pytest.mark.parametrize("layout", SAME_SAMPLES)
def test_a_layout_gives_the_same_model(graft, expected, layout):
    savemat("rows.mat", SAME_SAMPLES[layout], do_compression=True)
    assert weights(graft.train("rows.mat", samples.COTRAIN)) == expected


def test_flags_name_the_variables_and_the_model_remembers_them(graft, expected):
    savemat("rows.mat", {"X": 1, "shape": DENSE, "words": COUNTS, "y": 1, "kind": LABELS})
    model = graft.train("rows.mat --matrix shape,words --label kind", samples.COTRAIN)
    assert weights(model) == expected
    assert strings(model["views/2/name"]) == ["words"]
    assert graft.json("eval", "model.h5 rows.mat")["rows"] == 60


@pytest.mark.parametrize(("name", "flags"), [("ind", ""), ("has", "--present has")])
def test_a_variable_says_which_views_a_row_has(graft, name, flags):
    has = np.arange(60)[:, None] % [4, 7] != 1
    with_gaps = [np.where(has[:, [v]], view, np.nan) for v, view in enumerate((DENSE, COUNTS))]
    savemat("gaps.mat", {"X": cell(*with_gaps), "y": LABELS})
    savemat("rows.mat", {"X": VIEWS, "y": LABELS, name: has.T if flags else has})
    expected = graft.train("gaps.mat", samples.COTRAIN)
    assert weights(graft.train("rows.mat", flags, samples.COTRAIN)) == weights(expected)


def test_stray_bytes_at_the_end_are_ignored(graft, expected):
    Path("rows.mat").write_bytes(Path("clean.mat").read_bytes() + b"\r\n\0stray bytes")
    assert weights(graft.train("rows.mat", samples.COTRAIN)) == expected


def test_version_7_3_gives_the_same_model(graft, expected):
    with h5py.File("rows.mat", "w", userblock_size=512) as file:

        def add(name, values, kind="double"):
            file[name] = values
            file[name].attrs["MATLAB_class"] = np.array(kind, "S8")
            return file[name].ref

        views = [[add("#refs#/a", DENSE.T)], [add("#refs#/b", COUNTS.T)]]
        add("X", np.array(views, dtype=h5py.ref_dtype), "cell")
        add("y", LABELS[None])
    with open("rows.mat", "r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    assert weights(graft.train("rows.mat", samples.COTRAIN)) == expected


def test_a_nan_label_marks_an_unlabelled_row(graft):
    savemat("rows.mat", {"X": VIEWS, "y": np.where(np.arange(60) < 9, LABELS, np.nan)})
    assert graft.json("train", "rows.mat -o model.h5", samples.COTRAIN)["labeled_rows"] == 9


def test_square_views_need_the_flag(graft):
    square = np.random.default_rng(0).normal(size=(60, 60))
    savemat("rows.mat", {"X": square, "y": LABELS})
    savemat("columns.mat", {"X": square.T, "y": LABELS})
    assert "--transpose" in graft.refuses("train", "rows.mat -o model.h5")
    in_rows = graft.train("rows.mat --transpose=false", samples.COTRAIN)
    assert weights(graft.train("columns.mat --transpose", samples.COTRAIN)) == weights(in_rows)


def test_one_view_of_counts_goes_to_evolve(graft):
    samples.write_views("rows.mat")
    model = graft.train("rows.mat --views view2", samples.EVOLVE)
    assert strings(model["settings/method"]) == ["evolve"]
    assert len(graft.table("predict", "model.h5 rows.mat")) == 60


def with_value(value, place):
    changed = DENSE.copy()
    changed[place] = value
    return {"X": cell(changed, COUNTS), "y": LABELS}


@pytest.mark.parametrize(
    ("variables", "message"),
    [
        ({"views": VIEWS, "y": LABELS}, "its variables are views, y"),
        ({"X": VIEWS, "kinds": LABELS}, "name it with --label"),
        ({"X": VIEWS, "y": LABELS, "gt": LABELS}, "both y and gt"),
        ({"X": cell(DENSE, COUNTS[1:]), "y": LABELS}, "60 × 5, 59 × 30 and 60 labels"),
        ({"X": cell(DENSE, "words"), "y": LABELS}, "view 2 of X is not a matrix"),
        (with_value(np.inf, (2, 1)), "sample 3: feature 2 of view1 is inf"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(graft, variables, message):
    savemat("rows.mat", variables)
    assert message in graft.refuses("train", "rows.mat -o model.h5")


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("share", [0, 0.01, 0.3, 0.9, 0.99])
def test_a_file_that_is_cut_short_is_refused(graft, compressed, share):
    savemat("whole.mat", {"y": LABELS, "X": VIEWS}, do_compression=compressed)
    whole = Path("whole.mat").read_bytes()
    Path("rows.mat").write_bytes(whole[: int(share * len(whole))])
    message = graft.refuses("train", "rows.mat -o model.h5", samples.COTRAIN)
    assert "damaged" in message
