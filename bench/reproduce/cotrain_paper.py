"""Tables 1 and 2 and the convergence curves of cotrain's paper, with --preset paper."""

from __future__ import annotations

import functools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import h5py
import numpy as np
from command import Json, graft, table
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import train_test_split

from . import data
from .jobs import Job, kept
from .show import panels

NEWS_ROWS = 200  # of each class
TASKS = {
    "WebKB": [(name, 0) for name in data.WEBKB],
    "20NG": [("news", task) for task in range(20)],
    "Leaves": [("leaves6", seed) for seed in range(3)],
}
# The paper's figures for the joint code.
PUBLISHED = {
    "accuracy": {"WebKB": 0.9115, "20NG": 0.9733, "Leaves": 1.0},
    "nmi": {"WebKB": 0.5809, "20NG": 0.3171, "Leaves": 0.9781},
}


@functools.cache
def news_tasks() -> list[list[data.Views]]:
    """Section 3.1: each class against as many rows of the others, as a training and a test half.
    One view has the words of every class's training rows, and the other those of this one alone."""
    texts, labels = data.corpus("20 Newsgroups")
    chance, half = np.random.default_rng(0), NEWS_ROWS // 2
    chosen = [chance.choice(np.flatnonzero(labels == c), (2, half), False) for c in range(20)]
    parts = [[texts[i] for rows in chosen for i in rows[part]] for part in (0, 1)]
    words = CountVectorizer(token_pattern=data.WORD).fit(parts[0])
    counts, classes = [words.transform(part) for part in parts], np.repeat(range(20), half)
    used = np.array([counts[0][classes == c].getnnz(axis=0) > 0 for c in range(20)])

    def half_of(x: data.Array, c: int) -> data.Views:
        others = chance.choice(np.flatnonzero(classes != c), half, False)
        rows = x[np.r_[np.flatnonzero(classes == c), others]]
        views = [used.all(axis=0), used[c] & (used.sum(axis=0) == 1)]
        return data.Views([rows[:, view] for view in views], np.repeat([1, 0], half))

    return [[half_of(x, c) for x in counts] for c in range(20)]


def halves_of(name: str, number: int) -> list[data.Views]:
    if name == "news":
        return news_tasks()[number]
    matrices, y = data.views(name)
    halves = train_test_split(range(len(y)), test_size=0.5, stratify=y, random_state=number)
    return [data.Views([x[rows] for x in matrices], y[rows]) for rows in halves]


def curves_of(model: Path) -> Json:
    """Each view's losses, and the supervised net's, through all the cycles."""
    curves: Json = {}
    with h5py.File(model) as file:
        history = file["history"]
        parts = np.split(history["losses"][:], np.cumsum(history["points"][:]))
        for phase, losses in zip(history["phases"].asstr()[:], parts):
            curves.setdefault(phase.split()[-1], []).extend(losses.tolist())
    return curves


@kept
def probed(name: str, number: int, supervised: bool) -> Json:
    with tempfile.TemporaryDirectory() as scratch:
        training, test = (
            data.write_views(Path(scratch, file), [x.astype(float) for x in matrices], labels)
            for file, (matrices, labels) in zip(["train.mat", "test.mat"], halves_of(name, number))
        )
        model, device = Path(scratch, "model.h5"), ["--device", "cpu", "--threads", 1]
        flags = f"--preset paper --seed {number} {'' if supervised else '--sup-rounds 0'}"
        graft("train", training, *flags.split(), *device, "-o", model)
        probes = graft("eval", model, test, "--probes", "--fit", training, *device)["probes"]
        return {"curves": curves_of(model), **{f"{p['view']} {p['layer']}": p for p in probes}}


def stages() -> Iterator[list[Job]]:
    data.prepare_files()
    runs = [
        (*task, supervised)
        for tasks in TASKS.values()
        for task in tasks
        for supervised in (True, False)
    ]
    yield [functools.partial(probed, *run) for run in runs]


def views_of(name: str) -> list[str]:
    return list(probed(*TASKS[name][0], False)["curves"])


def paper_table(solver: str, figures: list[str]) -> str:
    def cell(name: str, layer: str, supervised: bool) -> str:
        found = np.array(
            [[probed(*task, supervised)[layer][f] for f in figures] for task in TASKS[name]]
        )
        means, deviation = found.mean(axis=0), found[:, 0].std(ddof=1)
        return f"{means[0]:.3f} ± {deviation:.3f}, {means[1]:.3f}"

    rows = []
    for name in TASKS:
        for view in views_of(name):
            layers = [("input", True), ("code", False), ("code", True)]
            joint = [cell(name, "None joint", True), f"{PUBLISHED[figures[0]][name]:.3f}"]
            own = [cell(name, f"{view} {layer}", supervised) for layer, supervised in layers]
            rows.append([f"{name}, {view}", *own, *(joint if view == "view1" else ["", ""])])
    columns = [f"{solver}{ending}" for ending in ("", "-AE", "-AE-ACMVL", "-ACMVL")]
    return table(["", *columns, "The paper's"], rows)


def plot_convergence() -> None:
    def thinned(losses: list[float]) -> tuple[range, list[float]]:
        return range(0, len(losses), 9), losses[::9]

    with panels("convergence", len(TASKS), 4) as grid:
        for row, (name, tasks) in zip(grid, TASKS.items()):
            alone, together = (
                probed(*tasks[0], supervised)["curves"] for supervised in (False, True)
            )
            for axes, part in zip(row, ["supervised", "view1", "view2", "view3"]):
                if part not in together:
                    axes.set_visible(False)
                    continue
                if part in alone:
                    axes.semilogy(*thinned(alone[part]), "C3", linewidth=0.8, label="alone")
                axes.semilogy(*thinned(together[part]), "C0", linewidth=0.8, label="co-trained")
                axes.set(title=f"{name}, {part}", xlabel="round")
                axes.minorticks_off()
            row[0].set(ylabel="loss")


def figures() -> dict[str, str]:
    plot_convergence()
    return {
        "table 1": paper_table("LR", ["accuracy", "macro_f1"]),
        "table 2": paper_table("GMM", ["nmi", "jaccard"]),
    }
