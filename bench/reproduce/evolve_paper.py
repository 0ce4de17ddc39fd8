"""The baselines and both figures of evolve's paper, with --preset paper on 20 Newsgroups."""

from __future__ import annotations

import re
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from command import GRAFT, Json, graft, table

from . import data
from .jobs import Job, kept
from .runs import ALL, split_of, train
from .show import panels
from .text_peers import RIVAL, peer

NEWS, GENERATIONS = "20 Newsgroups", 5
FEW, ASSEMBLED = 2000, 20000  # documents
CURVES = {
    "all documents": ("all", "", 56.2),
    "all documents, no repulsion": ("all", "--alpha 0", 47.5),
    "2,000 documents": ("few", "", 46.1),
    "assembled by true class": ("assembled", "--epochs 3", ""),
    "assembled, scored on the sources": ("assembled", "--epochs 3", 84.4),
}
BASELINES = {"counts, logistic regression": 38.9, RIVAL: 42.8}


def few_rows(split: data.Split, chance: np.random.Generator) -> data.Array:
    return chance.choice(split.unlabelled, FEW - len(split.labelled), replace=False)


def unlabelled_texts(kind: str, split: data.Split) -> list[str]:
    texts, labels = data.corpus(NEWS)
    chance = np.random.default_rng(0)
    if kind == "all":
        return [texts[i] for i in split.unlabelled]
    few = few_rows(split, chance)
    if kind == "few":
        return [texts[i] for i in few]
    words = {i: re.findall(data.WORD, texts[i]) for i in [*few, *split.labelled]}
    by_class = [[w for i in words if labels[i] == c for w in words[i]] for c in range(20)]
    return [
        " ".join(
            by_class[labels[i]][j]
            for j in chance.integers(len(by_class[labels[i]]), size=len(words[i]))
        )
        for i in chance.choice(list(words), ASSEMBLED)
    ]


def train_one_more(command: list[str]) -> None:
    """Stops once the pool is full, or after a generation: a checkpoint holds the best so far."""
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as run:
        for line in run.stderr or []:
            ended = re.match(r"(founder 3 of 3|generation (\d+)): loss", line)
            if ended and ended[2] != str(GENERATIONS):
                run.send_signal(signal.SIGINT)
    if run.returncode not in (0, 128 + signal.SIGINT):
        raise RuntimeError(f"{' '.join(command)} failed")


@kept
def by_generation(kind: str, flags: str) -> Json:
    texts, labels = data.corpus(NEWS)
    split, accuracies, on_sources = split_of(NEWS, 10, 0), [], []
    with tempfile.TemporaryDirectory() as scratch:
        rows = [["label", "text"], *([labels[i], texts[i]] for i in split.labelled)]
        rows += [["", text] for text in unlabelled_texts(kind, split)]
        training = data.write_rows(Path(scratch, "training.csv"), rows)
        test, sources = (
            data.write_rows(Path(scratch, name), [rows[0], *([labels[i], texts[i]] for i in part)])
            for name, part in [
                ("test.csv", split.test),
                ("sources.csv", few_rows(split, np.random.default_rng(0))),
            ]
        )
        model, device = Path(scratch, "model.h5"), ["--device", "cpu", "--threads", "1"]
        flags += f" --preset paper --stall 0 --generations {GENERATIONS} --resume"
        while not model.exists():
            train_one_more(
                [GRAFT, "train", str(training), "-o", str(model), *flags.split(), *device]
            )
            latest = model if model.exists() else f"{model}.partial"
            accuracies.append(100 * graft("eval", latest, test, *device)["accuracy"])
            on_sources.append(100 * graft("eval", latest, sources, *device)["accuracy"])
    if len(accuracies) != GENERATIONS + 1:
        raise RuntimeError("a generation ended before its run could be stopped")
    return {"accuracies": accuracies, "on_sources": on_sources}


def stages() -> Iterator[list[Job]]:
    data.prepare_files()
    yield [partial(train, NEWS, labels, 0, "") for labels in (10, ALL)]
    runs = dict.fromkeys((kind, flags) for kind, flags, _ in CURVES.values())
    curves: list[Job] = [partial(by_generation, *run) for run in runs]
    yield curves + [partial(peer, which, NEWS, 10, 0) for which in BASELINES]


def figures() -> dict[str, str]:
    rows = [
        [which, "", f"{100 * max(peer(which, NEWS, 10, 0)['accuracies']):.1f}", str(published)]
        for which, published in BASELINES.items()
    ]
    with panels("generations", 1, 2) as grid:
        for i, (name, (kind, flags, published)) in enumerate(CURVES.items()):
            found = by_generation(kind, flags)["on_sources" if "sources" in name else "accuracies"]
            rows.append([f"evolve, {name}", f"{found[0]:.1f}", f"{found[-1]:.1f}", str(published)])
            for axes in grid[0] if i == 0 else [grid[0, int("repulsion" in name)]]:
                axes.plot(found, f"C{i}.-", label=name)
                axes.set(xlabel="generation", ylabel="accuracy, %")
    return {"evolve paper": table(["", "Founders", "At the end", "The paper's"], rows)}
