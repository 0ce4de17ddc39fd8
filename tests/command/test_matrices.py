"""svmlight files and NumPy arrays."""

from pathlib import Path

import numpy as np
import pytest
import samples
from harness import files_here, weights, write_table
from sklearn.datasets import dump_svmlight_file

DENSE, COUNTS, LABELS = samples.views()
LABELS = LABELS.astype(int)


def expected_from(graft, matrix, flags):
    write_table("clean.csv", ["label", *range(100, 100 + matrix.shape[1])], zip(LABELS, *matrix.T))
    return weights(graft.train("clean.csv", flags, output="clean.h5"))


def svmlight(matrix, base, order=1, extra=""):
    return "".join(
        f"{label:+} {extra}"
        + " ".join(f"{j + base}:{row[j]}" for j in row.nonzero()[0][::order])
        + "\n"
        for label, row in zip(LABELS, matrix)
    )


@pytest.mark.parametrize(
    "content",
    [
        svmlight(COUNTS, 0),
        svmlight(COUNTS, 1, order=-1, extra="qid:3 "),
        "# about\n\n" + svmlight(COUNTS, 1).replace(" ", "\t").replace("\n", " # 7:7\r\n"),
    ],
    ids=["index 0", "unsorted with qid", "comments"],
)
@pytest.mark.parametrize("name", ["rows.svm", "rows.txt"])
def test_svmlight_gives_the_same_model_as_a_table(graft, name, content):
    Path(name).write_text(content)
    assert weights(graft.train(name, samples.EVOLVE)) == expected_from(
        graft, COUNTS, samples.EVOLVE
    )


@pytest.mark.parametrize("base", [0, 1])
def test_base_and_width_come_from_the_model(graft, base):
    inner = DENSE * [0, 1, 1, 1, 0]
    dump_svmlight_file(DENSE, LABELS, "train", zero_based=not base, comment="by scikit-learn")
    Path("inner.svm").write_text(svmlight(inner, base))
    Path("wider.svm").write_text(svmlight(np.c_[inner, LABELS], base))
    np.save("inner.npy", inner)
    graft.train("train", samples.COTRAIN)
    expected = graft.run("predict", "model.h5 inner.npy").stdout
    assert graft.run("predict", "model.h5 inner.svm").stdout == expected
    wider = graft.run("predict", "model.h5 wider.svm")
    assert wider.stdout == expected
    assert "leaving out 60 of its values" in wider.stderr


def test_training_files_share_a_base_and_width_that_test_files_do_not_change(graft):
    matrix = DENSE.copy()
    matrix[:30, [0, 4]] = 0
    lines = svmlight(matrix, 0).splitlines(keepends=True)
    Path("1.svm").write_text("".join(lines[:30]))
    Path("2.svm").write_text("".join(lines[30:]))
    Path("test.svm").write_text("1 9:1\n")
    found = graft.train("1.svm 2.svm --test test.svm", samples.COTRAIN)
    assert weights(found) == expected_from(graft, matrix, samples.COTRAIN)


def test_a_model_of_a_table_asks_for_a_base_that_the_file_does_not_show(graft):
    expected_from(graft, DENSE, samples.COTRAIN)
    Path("inner.svm").write_text(svmlight(DENSE * [0, 1, 1, 1, 0], 1))
    np.save("inner.npy", DENSE * [0, 1, 1, 1, 0])
    assert "--index-base" in graft.refuses("predict", "clean.h5 inner.svm")
    found = graft.table("predict", "clean.h5 inner.svm --index-base 1")
    assert found == graft.table("predict", "clean.h5 inner.npy")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("2 4294967296:1", "the index 4294967296 is too high"),
        ("2 3:1 1:1 3:0", "the index 3 is there twice"),
        ("2 -1:1", "'-1:1' is not an index"),
        ("2 1:inf", "'1:inf' is not an index and a finite number"),
        ("2 1:0,5", "'1:0,5' is not"),
        ("2 1:", "'1:' is not"),
        ("2,3 1:1", "'2,3' is several labels"),
    ],
)
def test_a_bad_svmlight_line_is_refused_by_number(graft, line, message):
    Path("rows.svm").write_text(f"1 1:1\n# comment\n{line}\n")
    assert f"rows.svm, line 3: {message}" in graft.refuses("train", "rows.svm -o model.h5")


@pytest.mark.parametrize(
    ("array", "labels", "flags"),
    [
        (COUNTS, LABELS, ""),
        (np.asfortranarray(COUNTS, ">f4"), LABELS.astype(float)[:, None], ""),
        (COUNTS.astype("f2").reshape(60, 5, 6), LABELS.astype("U"), ""),
        (COUNTS.astype("i2").T, LABELS.astype("S"), "--transpose"),
        (COUNTS.astype("u8"), LABELS.astype("i1"), ""),
    ],
)
def test_an_array_gives_the_same_model_as_a_table(graft, array, labels, flags):
    np.save("x.npy", array)
    np.save("y.npy", labels)
    found = graft.train("x.npy --labels y.npy", flags, samples.EVOLVE)
    assert weights(found) == expected_from(graft, COUNTS, samples.EVOLVE)
    assert (
        graft.json("eval", "model.h5 x.npy --labels y.npy")["accuracy"]
        == (graft.json("eval", "clean.h5 clean.csv")["accuracy"])
    )


@pytest.mark.parametrize("kind", ["i1", ">i4", "f2", "?"])
def test_every_type_keeps_its_sign_and_size(graft, kind):
    array = (DENSE * [1, 9, -9, 1e-5, 1]).astype(kind)
    np.save("x.npy", array)
    np.savetxt("x.txt", array)
    np.savetxt("y.txt", LABELS)
    expected = expected_from(graft, array.astype(float), samples.COTRAIN)
    flags = ["--labels", "y.txt", "--method", "cotrain"]
    assert weights(graft.train("x.npy", flags, samples.COTRAIN)) == expected
    assert weights(graft.train("x.txt --no-header", flags, samples.COTRAIN)) == expected


@pytest.mark.parametrize(
    ("array", "cut", "message"),
    [
        (DENSE, -8, "cut short"),
        (DENSE, 20, "cut short"),
        (DENSE.astype(object), None, ".astype(float)"),
        (DENSE.astype(complex), None, ".astype(float)"),
        (DENSE[:0], None, "has no rows"),
        (np.where(DENSE[2, 1] == DENSE, np.inf, DENSE), None, "sample 3: feature 2"),
        (DENSE[1:], None, "y.npy has 60 labels and no ids, and the data has 59 rows"),
    ],
)
def test_a_bad_array_is_refused_with_the_cause(graft, array, cut, message):
    np.save("x.npy", array)
    np.save("y.npy", LABELS)
    Path("x.npy").write_bytes(Path("x.npy").read_bytes()[:cut])
    assert message in graft.refuses("train", "x.npy --labels y.npy -o model.h5")
    assert files_here() == ["x.npy", "y.npy"]


def test_an_svmlight_file_of_comments_has_no_rows_for_any_model(graft):
    dense, _, labels = samples.views()
    np.save("x.npy", dense)
    np.save("y.npy", labels)
    graft.train("x.npy --labels y.npy", samples.COTRAIN)
    Path("empty.svm").write_text("# nothing\n")
    assert "empty.svm has no rows" in graft.refuses("predict", "model.h5 empty.svm")
