"""graft prepare: a corpus stands for its inputs in every command."""

import gzip
import os
import shutil
from pathlib import Path

import h5py
import large
import numpy as np
import pytest
import samples
from harness import ROOT, arrays, files_here, read_table, weights, write_table

FORMATS = ROOT / "tests/formats"
RELEASED = sorted(FORMATS.glob("corpora/*.corpus"))


def lines(rows):
    return "".join(
        f"__label__{label} {text}\n{'' if i % 9 else chr(10)}"
        for i, (label, text) in enumerate(rows)
    )


def write_svmlight(path, counts, labels, base=1):
    Path(path).write_text(
        "".join(
            f"{label:.0f} {' '.join(f'{j + base}:{row[j]:g}' for j in np.flatnonzero(row))}\n"
            for row, label in zip(counts, labels, strict=True)
        )
    )


def write_inputs():
    rows = samples.documents()
    dense, counts, labels = samples.views()
    samples.write_documents("a.csv")
    write_table("b.csv", ["text", "label"], [(t, c) for c, t in samples.documents(30, seed=1)])
    write_table(
        "named.csv",
        ["id", "body", "class", "team"],
        [(f"n{i}", t, "NA" if c == "login" else c, i // 6) for i, (c, t) in enumerate(rows)],
    )
    write_table("bare.csv", None, rows)
    Path("more.txt").write_text("\n".join(t for _, t in samples.documents(40, seed=2)))
    Path("a.ft").write_text(lines(rows))
    samples.write_folder("folder", rows)
    samples.write_views("views.mat")
    write_svmlight("narrow.svm", counts[:, :20], labels)
    write_svmlight("wide.svm", counts, labels)
    dense[::5, 1] = np.nan
    write_table("x.csv", ["id", "label", *"abcde"], [(i, labels[i], *dense[i]) for i in range(60)])
    write_table("t.csv", ["id", "text"], [(i, rows[i][1]) for i in range(50)])


INPUTS = [
    ["a.csv", "b.csv"],
    ["a.csv", "--unlabeled", "more.txt"],
    ["named.csv", "--text", "body", "--label", "class", "--group", "team", "--missing-label", ""],
    ["bare.csv", "--no-header", "--label", "1", "--text", "2"],
    ["a.ft", "a.ft"],
    ["folder"],
    ["views.mat"],
    ["narrow.svm", "wide.svm"],
    ["--view", "x=x.csv", "--view", "t=t.csv"],
]


def files_of(inputs):
    if "--view" in inputs:
        return inputs
    return [word for word in inputs if Path(word).exists() and word]


@pytest.mark.parametrize("inputs", INPUTS, ids=" ".join)
def test_a_corpus_stands_for_its_inputs(graft, inputs):
    write_inputs()
    flags = "--method cotrain " + samples.COTRAIN
    graft.run("prepare", inputs, "-o corpus.h5")
    assert not Path("corpus.h5.partial").exists()
    raw = graft.train(inputs, flags, output="raw.h5")
    prepared = graft.train("corpus.h5", flags)
    assert weights(prepared) == weights(raw)
    assert prepared["data/fingerprint"] == raw["data/fingerprint"]
    expected = graft.table("predict", "raw.h5", files_of(inputs))
    assert graft.table("predict", "model.h5", files_of(inputs)) == expected
    if "a.ft" in inputs:  # whose blank lines are no rows in training
        given = (Path("a.ft").read_text() * 2).splitlines()
        expected = [row for row, line in zip(expected, given, strict=True) if line]
    assert graft.table("predict", "raw.h5 corpus.h5") == expected


def test_words_and_columns_are_matched_by_name(graft):
    dense, _, labels = samples.views()
    rows = [(labels[i], text, *dense[i]) for i, (_, text) in enumerate(samples.documents())]
    header = ["label", "text", *"abcde"]
    write_table("rows.csv", header, rows)
    write_table("turned.csv", header[::-1], [row[::-1] for row in rows[::-1]])
    graft.train("rows.csv --text text --features x=3-7", samples.COTRAIN)
    graft.run("prepare", "turned.csv --features x=1-5 --text text -o corpus.h5")
    for command in ("predict", "embed", "eval"):
        expected = graft.run(command, "model.h5 turned.csv").stdout
        assert graft.run(command, "model.h5 corpus.h5").stdout == expected
    assert "--keep" in graft.refuses("predict", "model.h5 corpus.h5 --keep text", status=2)


def test_svmlight_indices_are_matched(graft):
    _, counts, labels = samples.views()
    write_svmlight("zero.svm", counts[:, :25], labels, base=0)
    write_svmlight("one.svm", counts, labels)
    graft.train("zero.svm", samples.EVOLVE)
    graft.run("prepare", "one.svm -o corpus.h5")
    result = graft.run("predict", "model.h5 corpus.h5")
    assert read_table(result.stdout) == graft.table("predict", "model.h5 one.svm")
    assert "leaving out" in result.stderr


def test_labels_join_a_corpus_as_they_do_its_table(graft):
    rows = samples.documents()
    write_table("rows.csv", ["ticket_id", "text"], [(60 - i, t) for i, (_, t) in enumerate(rows)])
    write_table("labels.csv", ["ticket_id", "label"], [(60 - i, rows[i][0]) for i in range(21)])
    graft.run("prepare", "rows.csv -o corpus.h5")
    flags = ["--labels", "labels.csv", *samples.EVOLVE.split()]
    assert weights(graft.train("corpus.h5", flags)) == weights(graft.train("rows.csv", flags))
    assert "any" in graft.table("suggest", "model.h5 corpus.h5 -n 2")[0]["text"]


def test_a_large_corpus_is_read_in_place_and_threads_change_nothing(fast):
    large.write_views("views.csv")
    columns = "--text text --features x=3-32"
    fast.run("prepare", "views.csv -o one.h5 --threads 1 --memory 32M", columns)
    fast.run("prepare", "views.csv -o corpus.h5 --threads 4", columns)
    assert Path("one.h5").read_bytes() == Path("corpus.h5").read_bytes()
    assert arrays("corpus.h5")["data/counts"][0] > 4
    flags = "--members 1 --encoder 8 --cycles 1 --sup-rounds 9 --self-train 1"
    for views in ("", "--views x"):
        raw = fast.train("views.csv", columns, flags, views)
        assert weights(fast.train("corpus.h5 --memory 100M", flags, views)) == weights(raw)
    fast.train("corpus.h5", flags)
    scores = fast.json("eval", "model.h5 views.csv --without x")
    assert fast.json("eval", "model.h5 corpus.h5 --without x --memory 8M") == scores


def test_a_second_try_reads_only_what_is_left(graft):
    write_inputs()
    inputs = "a.csv a.ft b.csv last.csv -o corpus.h5"
    Path("last.csv").write_text("label,text\na,b,c,d\n")
    assert "last.csv" in graft.refuses("prepare", inputs)
    assert not Path("corpus.h5").exists()
    samples.write_documents("last.csv", seed=3)
    samples.write_documents("b.csv", seed=4)
    said = graft.run("prepare", inputs).stderr.splitlines()[:4]
    assert ["prepared already" in line for line in said] == [True, True, False, False]
    assert not Path("corpus.h5.partial").exists()
    resumed = Path("corpus.h5").read_bytes()
    assert "already" in graft.run("prepare", inputs, "--resume").stderr
    assert "already" not in graft.run("prepare", inputs).stderr
    assert Path("corpus.h5").read_bytes() == resumed
    os.utime("a.csv")
    assert "already" not in graft.run("prepare", inputs, "--resume").stderr


def test_a_second_try_replaces_what_is_damaged(graft):
    samples.write_documents("a.csv")
    Path("b.csv").write_text("label,text\na,b,c,d\n")
    inputs = "a.csv b.csv -o corpus.h5 --resume"
    graft.refuses("prepare", inputs)
    samples.write_documents("b.csv", seed=1)
    for damaged in ("corpus.h5.partial/part-1.h5", "corpus.h5"):
        with h5py.File(damaged, "r+") as file:
            file["chunks/1/views/1/lengths"][0] += 1
        assert "already" not in graft.run("prepare", inputs).stderr
        graft.train("corpus.h5", samples.EVOLVE)


def test_an_unfinished_corpus_is_no_checkpoint(graft):
    samples.write_documents("a.csv")
    Path("out.h5.partial").mkdir()
    assert "graft prepare" in graft.refuses("train", "a.csv -o out.h5 --resume")


def test_a_corpus_of_another_text_is_warned_of(graft):
    rows = [(label, text, text[::-1]) for label, text in samples.documents()]
    write_table("a.csv", ["label", "title", "body"], rows)
    graft.train("a.csv --text title", samples.EVOLVE)
    for column in ("title", "body"):
        graft.run("prepare", f"a.csv --text {column} -o {column}.h5")
    assert "prepared from the text in body" in graft.run("predict", "model.h5 body.h5").stderr
    for confirmed in ("title.h5", "body.h5 --text body"):
        assert "prepared from" not in graft.run("predict", "model.h5", confirmed).stderr


def test_what_is_no_corpus_is_named(graft):
    samples.write_documents("a.csv")
    with open("a.csv") as file:
        graft.run("prepare", "- -o corpus", stdin=file)
    graft.train("corpus", samples.EVOLVE)
    assert "is a model" in graft.refuses("predict", "model.h5 model.h5")
    assert "is a prepared corpus" in graft.refuses("predict", "corpus a.csv")
    assert "which this command uses" in graft.refuses("prepare", "a.csv -o a.csv", status=2)
    assert "graft prepare" in graft.refuses("train", "corpus --text body -o new.h5", status=2)
    assert "no input is one" in graft.refuses("prepare", "a.csv --present p -o new.h5", status=2)
    assert files_here() == ["a.csv", "corpus", "model.h5"]


@pytest.mark.parametrize("data", ["-", "corpus.gz", "folder"])
def test_a_corpus_is_never_read_as_text(graft, data):
    samples.write_documents("a.csv")
    Path("folder").mkdir()
    graft.run("prepare", "a.csv -o folder/corpus")
    Path("corpus.gz").write_bytes(gzip.compress(Path("folder/corpus").read_bytes()))
    with open("folder/corpus") as file:
        message = graft.refuses("train", f"a.csv --unlabeled {data} -o model.h5", stdin=file)
    assert "is HDF5" in message


@pytest.mark.parametrize("chunk", [1, 2])
def test_every_chunk_has_its_words_checked(graft, chunk):
    samples.write_documents("a.csv")
    graft.run("prepare", "a.csv a.csv -o corpus.h5")
    with h5py.File("corpus.h5", "r+") as file:
        words = file[f"chunks/{chunk}/views/1/words"]
        words[:] = np.where(words[:], ord("a"), 0)
    assert "corpus.h5 is damaged" in graft.refuses("train", "corpus.h5 -o model.h5")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("chunks/1/views/1/columns", lambda old: old + 200),
        ("chunks/1/views/1/columns", lambda old: old * 0),
        ("chunks/1/views/1/values", lambda old: old * np.nan),
        ("chunks/1/views/1/lengths", lambda old: old + 1),
        ("chunks/1/labels", lambda old: old[:20]),
        ("chunks/1/rows", lambda old: old + 10**9),
        ("data/counts", lambda old: old + 1),
        ("data/counts", lambda old: old + np.array([0, 1, 0])),
    ],
)
def test_a_corpus_that_does_not_add_up_is_refused(graft, name, change):
    samples.write_documents("a.csv")
    graft.run("prepare", "a.csv -o corpus.h5")
    with h5py.File("corpus.h5", "r+") as file:
        changed = change(file[name][()])
        del file[name]
        file[name] = changed
    assert "corpus.h5 is damaged" in graft.refuses("train", "corpus.h5 -o model.h5")


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: path.stem)
@pytest.mark.parametrize("model", ["2/evolve.h5", "2/cotrain.h5"])
def test_a_released_corpus_is_read(graft, path, model):
    for command in ("predict", "eval"):
        expected = graft.run(command, [FORMATS / model, FORMATS / "rows.csv"]).stdout
        assert graft.run(command, [FORMATS / model, path]).stdout == expected


def test_the_format_that_prepare_writes_has_a_file_here(graft):
    samples.write_documents("a.csv")
    graft.run("prepare", "a.csv -o corpus.h5")
    assert str(arrays("corpus.h5")["format_version"][0]) in {path.stem for path in RELEASED}


def test_flags_hold_for_a_corpus_as_for_its_table(graft):
    rows = [("unk" if i % 4 else c, t, "x", i // 6) for i, (c, t) in enumerate(samples.documents())]
    write_table("a.csv", ["team", "subject", "body", "g"], rows)
    columns = "--text subject --label team"
    graft.run("prepare", "a.csv -o plain.h5 --missing-label unk", columns)
    graft.run("prepare", "plain.h5 -o again.h5")
    graft.run("prepare", "a.csv -o grouped.h5 --missing-label unk --group g", columns)
    assert len(graft.train("again.h5 a.csv --test a.csv", columns, samples.EVOLVE)["classes"]) == 3
    assert graft.json("eval", "model.h5 a.csv")["rows"] == 15
    for words in ("--text body", "--label g"):
        assert "chosen already" in graft.refuses("eval", "model.h5 plain.h5", words, status=2)
    assert "graft prepare" in graft.refuses("train", "grouped.h5 --group id -o new.h5", status=2)
    for inputs in ("plain.h5 grouped.h5", "grouped.h5 plain.h5", "plain.h5 a.csv --group g"):
        assert "groups" in graft.refuses("train", inputs, "-o new.h5")
    graft.train("grouped.h5 --unlabeled plain.h5", samples.EVOLVE)


def test_many_corpora_need_few_open_files(fast):
    samples.write_documents("a.csv", 2000)
    fast.run("prepare", "a.csv -o corpus.h5")
    fast.train("corpus.h5", samples.EVOLVE)
    shards = [shutil.copy("corpus.h5", f"{i}.h5") for i in range(40)]
    expected = fast.json("eval", "model.h5", shards)
    fast.launcher = ("prlimit", "--nofile=40")
    assert fast.json("eval", "model.h5 --memory 1M", shards) == expected
