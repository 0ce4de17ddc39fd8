"""One file for each view, and files of labels."""

import json
from pathlib import Path

import numpy as np
import pytest
import samples
from harness import files_here, strings, weights, write_table

DENSE = samples.views()[0]
LABELS, TEXTS = zip(*samples.documents())
IDS = [f"p{i}" for i in range(60)]
SHAPE = list(zip(IDS, *DENSE.T))
VIEWS = "--view note=note.csv --view shape=shape.csv"


@pytest.fixture
def whole(graft):
    """One table, and a file for each view; the last ten rows have no shape."""
    shapes = np.where(np.arange(60)[:, None] < 50, DENSE, np.nan)
    write_table("all.csv", ["id", "label", "note", *"abcde"], zip(IDS, LABELS, TEXTS, *shapes.T))
    write_table("note.csv", ["id", "label", "body"], zip(IDS, LABELS, TEXTS))
    write_table("shape.csv", ["id", *"abcde"], SHAPE[49::-1])
    flags = "--text note --features shape=4-8"
    return weights(graft.train("all.csv", flags, samples.COTRAIN, output="all.h5"))


def r_table(path, header, rows):
    write_table(path, header[1:], rows, delimiter="\t")


@pytest.mark.parametrize(
    "write",
    [
        write_table,
        lambda path, header, rows: write_table(path, ["", *header[1:]], rows),
        lambda path, header, rows: write_table(path, ["patient_id", *header[1:]], rows),
        r_table,
    ],
    ids=["id", "pandas", "patient_id", "R"],
)
def test_views_are_joined_by_id_and_an_absent_row_lacks_one(graft, whole, write):
    write("shape.csv", ["id", *"abcde"], SHAPE[49::-1])
    result = graft.run("train", VIEWS, "-o model.h5", samples.COTRAIN)
    assert "shape.csv: 50 of its 50 ids are in another file; 10 rows lack" in result.stderr
    assert weights(graft.train(VIEWS, samples.COTRAIN)) == whole
    write_table("shape.csv", ["id", *"edcba"], [(row[0], *row[:0:-1]) for row in SHAPE[:50]])
    assert graft.table("predict", "model.h5", VIEWS) == graft.table("predict", "all.h5 all.csv")


def test_a_view_is_left_out_only_on_request(graft, whole):
    graft.train(VIEWS, samples.COTRAIN)
    assert "shape (5 numbers)" in graft.refuses("predict", "model.h5 --view note=note.csv")
    found = graft.table("predict", "model.h5 --view note=note.csv --without shape")
    assert found == graft.table("predict", "all.h5 all.csv --without shape")


def test_files_without_ids_are_joined_by_position(graft):
    write_table("all.csv", ["label", "text", *"abcde"], zip(LABELS, TEXTS, *DENSE.T))
    Path("note.txt").write_text("\n".join(TEXTS))
    Path("labels.txt").write_text("\n".join(LABELS) + "\n\n")
    np.save("shape.npy", DENSE)
    views = "--view text=note.txt --view features=shape.npy"
    tests = "--test text=note.txt features=shape.npy --test-labels labels.txt"
    result = graft.json("train", views, tests, "--labels labels.txt -o model.h5", samples.COTRAIN)
    assert result["test"]["rows"] == 60
    expected = graft.train("all.csv --text text --features 3-7", samples.COTRAIN, output="all.h5")
    assert weights(graft.train(views, "--labels labels.txt", samples.COTRAIN)) == weights(expected)


def test_a_transposed_table_has_its_ids_in_the_header(graft):
    write_table("rows.csv", ["id", *"abcde"], SHAPE)
    write_table("turned.csv", ["gene", *IDS], zip("abcde", *DENSE))
    write_table("labels.csv", ["id", "label"], zip(IDS, LABELS))
    expected = graft.train("rows.csv --labels labels.csv", samples.COTRAIN)
    predicted = graft.table("predict", "model.h5 rows.csv")
    flags = "--transpose --labels labels.csv"
    assert weights(graft.train("turned.csv", flags, samples.COTRAIN)) == weights(expected)
    assert graft.table("predict", "model.h5 turned.csv") == predicted
    assert graft.table("predict", "model.h5 rows.csv") == predicted


def test_one_table_cannot_stand_for_files_with_the_same_columns(graft):
    write_table("a.csv", ["id", *"abcde", "label"], zip(IDS, *DENSE.T, LABELS))
    graft.train("--view a=a.csv --view b=a.csv", samples.COTRAIN)
    assert "--view NAME=FILE" in graft.refuses("predict", "model.h5 a.csv")


@pytest.mark.parametrize(
    ("first", "second", "flags", "message"),
    [
        (
            "x,1\ny,2\nx,3\n",
            "x,1\ny,2\n",
            "--no-header --label 1",
            "a has 3 rows and b has 2, so they cannot be joined by position: give every file a",
        ),
        ("x,1\ny,2\n", "y,2\nx,1\n", "--no-header --label 1", "put the rows in the same order"),
        ("id,label,v\n1,x,1\n", "id,v\np1,1\n", "", "has no id in common"),
        ("id,label,v\n1,x,1\n", "id,v\n1,1\n1,2\n", "", "b: rows 1 and 2 both have the id '1'"),
        ("id,label,v\n1,x,1\n", "id,v\n1,1\n,2\n", "", "b: row 2 has no id"),
        ("id,label,v\n1,x,1\n", "id,class,v\n1,y,1\n", "", "the label 'x', and b gives it 'y'"),
        ("id,v\n1,1\n", "id,v\n1,1\n", "", "no view's file has labels"),
    ],
)
def test_a_bad_join_is_refused_and_writes_nothing(graft, first, second, flags, message):
    Path("a").write_text(first)
    Path("b").write_text(second)
    assert message in graft.refuses("train", "--view a=a --view b=b -o model.h5", flags)
    assert files_here() == ["a", "b"]


@pytest.fixture
def corpus():
    write_table("rows.csv", ["id", "text"], zip(["=p0", *IDS[1:]], TEXTS))


def test_labels_are_joined_by_id_and_later_files_win(graft, corpus):
    write_table("clean.csv", ["label", "text"], zip([*LABELS[:30], *[""] * 30], TEXTS))
    first = [(IDS[i], TEXTS[i].upper(), LABELS[i] if i != 7 else "wrong") for i in range(29, 0, -1)]
    write_table(
        "1.csv", ["id", "text", "label"], [*first, ("'=p0", "", "billing"), ("p40", "", "")]
    )
    Path("2.jsonl").write_text(json.dumps({"id": "p7", "label": LABELS[7]}))
    words = "rows.csv --labels 1.csv --labels 2.jsonl"
    assert weights(graft.train(words, samples.EVOLVE)) == weights(
        graft.train("clean.csv", samples.EVOLVE)
    )
    errors = graft.run("train", words, "-o model.h5", samples.EVOLVE).stderr
    assert "1.csv: 31 rows matched by id, and gave 30 labels; 0 replaced" in errors
    assert "2.jsonl: 1 rows matched by id, and gave 1 labels; 1 replaced" in errors
    assert "would change 1.csv" in graft.refuses("train", words, "-o 1.csv", status=2)


def test_labels_reach_a_flat_folder_and_the_test_rows(graft):
    for folder, rows in (("inbox", range(50)), ("later", range(50, 60))):
        Path(folder).mkdir()
        for i in rows:
            Path(folder, f"{i}.txt").write_text(TEXTS[i])
    write_table("labels.csv", None, [(f"{i}.txt", LABELS[i]) for i in range(40, 60)])
    result = graft.json("train", "inbox --test later --labels labels.csv -o m.h5", samples.EVOLVE)
    assert (result["rows"], result["labeled_rows"], result["test"]["rows"]) == (50, 10, 10)


def test_the_label_flag_may_name_a_column_of_the_labels_alone(graft, corpus):
    write_table("labels.csv", ["ID", "site", "team"], [("p1", "a", "x"), ("p2", "b", "y")])
    model = graft.train("rows.csv --labels labels.csv --label team", samples.EVOLVE)
    assert strings(model["classes"]) == ["x", "y"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,label\np1,x\nq2,y\n", "line 3: no row has the id 'q2'"),
        ("id,label\np1,x\np2,y\np1,x\n", "line 4: line 2 has the id 'p1' too"),
        (f"id,text,label\np1,{TEXTS[2]},x\n", "line 2: its text has the word"),
        ("id,label\np1,NA\n", "line 2: the label 'NA' could be"),
        ("id,a,b\np1,x,y\n", "no column of labels"),
        ("x\ny\n", "has 2 labels and no ids, and the data has 60 rows"),
    ],
    ids=range(6),
)
def test_bad_labels_are_refused_with_the_line(graft, corpus, content, message):
    Path("labels.csv").write_text(content)
    assert message in graft.refuses("train", "rows.csv --labels labels.csv -o model.h5")
    assert files_here() == ["labels.csv", "rows.csv"]


def test_resuming_refuses_other_labels(graft, corpus):
    write_table("labels.csv", None, zip(IDS[1:], LABELS[1:]))
    words = "rows.csv --labels labels.csv -o model.h5 --resume"
    graft.run("train", words, samples.EVOLVE)
    assert "finished model already" in graft.run("train", words).stderr
    write_table("labels.csv", None, zip(IDS[2:], LABELS[2:]))
    assert "other data" in graft.refuses("train", words)


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (",a\ns1,1\ns2,9\n", ",label\ns2,high\ns1,low\n"),
        (",a\n0,1\n1,9\n", ",label\n1,high\n0,low\n"),
        ("sample_id,a\n2,1\n1,9\n", "Sample_ID,label\n1,high\n2,low\n"),
        (",sample_id,a\n0,2,1\n1,1,9\n", ",sample_id,label\n0,1,high\n1,2,low\n"),
        ("a\n1\n9\n", ",label\n0,low\n1,high\n"),
    ],
)
def test_labels_are_joined_by_the_column_that_both_files_have(graft, rows, labels):
    Path("rows.csv").write_text(rows)
    Path("labels.csv").write_text(labels)
    graft.train("rows.csv --labels labels.csv", samples.COTRAIN)
    found = graft.table("predict", "model.h5 rows.csv --labels labels.csv --keep-labels")
    assert [row["label"] for row in found] == ["low", "high"]


@pytest.mark.parametrize("header", [["", "patient_id", "x"], ["n_id", "x", "patient_id"]])
def test_views_are_joined_by_the_id_that_they_share(graft, header):
    def write(path, order, extra):
        rows = [{"patient_id": IDS[i], "x": DENSE[i, 0], "label": LABELS[i]} for i in order]
        names = [name for name in header if extra or name != "n_id"] + ["label"]
        write_table(path, names, [[r.get(name, n) for name in names] for n, r in enumerate(rows)])

    write("a.csv", range(60), True)
    write("b.csv", range(59, -1, -1), False)
    graft.train("--view a=a.csv --view b=b.csv", samples.COTRAIN)
    assert [
        r["id"] for r in graft.table("predict", "model.h5 --view a=a.csv --view b=b.csv")
    ] == IDS


@pytest.mark.parametrize("form", ["{n},{label}\n", "{label}\n"])
def test_a_class_with_a_usual_name_is_no_header(graft, form):
    write_table("rows.csv", ["text"], zip(TEXTS))
    lines = (form.format(n=i + 1, label=["target", "decoy"][i % 2]) for i in range(60))
    Path("labels.csv").write_text("".join(lines))
    words = "rows.csv --labels labels.csv -o model.h5"
    assert graft.json("train", words, samples.EVOLVE)["labeled_rows"] == 60
