"""cotrain's defaults on several views, beside classifiers on their concatenation."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from statistics import mean

from command import table

from .data import WEBKB, prepare_files
from .jobs import SEEDS, Job
from .runs import ALL, WITH_MISSING_VIEWS, by_seed, train
from .show import spread, verdict
from .view_peers import best_of, concatenated

TARGETS = {
    "WebKB": 91.2,
    "leaves6": 99.5,
    "mfeat": 98.7,
    "leaves100": 99.3,
    "scene15": 80.5,
    "bbcsport": 98.7,
}
LEAD_TARGET = 0.5
FEW_LABELS = {"mfeat": 10, "scene15": 15, "ngs": 5, "FOLDOC": 10}  # the first three: 5% of the rows
HEADER = ["Data", "graft", "Concatenated", "Target", "graft's estimate", "Calibration error"]
HEADER += ["Seconds: graft, the peers' search"]


def files_of(name: str) -> list[str]:
    return WEBKB if name == "WebKB" else [name]


def stages() -> Iterator[list[Job]]:
    prepare_files()
    tasks = [*reversed(FEW_LABELS.items())]
    tasks += [(file, ALL) for name in TARGETS for file in files_of(name)]
    yield [partial(train, *task, seed, "") for task in tasks for seed in SEEDS]
    yield [partial(concatenated, *task, seed) for task in tasks for seed in SEEDS]


def ours(name: str, labels: int, figure: str = "accuracy") -> list[float]:
    return [mean(seed) for seed in zip(*(by_seed(file, labels, figure) for file in files_of(name)))]


def theirs(name: str, labels: int) -> list[float]:
    return [mean(seed) for seed in zip(*(best_of(file, labels)[0] for file in files_of(name)))]


def row_for(name: str, labels: int, target: float | None) -> list[str]:
    found, rival = ours(name, labels), theirs(name, labels)
    _, kinds, seconds = zip(*(best_of(file, labels) for file in files_of(name)))
    met = verdict(100 * mean(found), target or 100 * mean(rival))
    return [
        f"{name}, {labels} a class" if labels else name,
        f"**{spread(found)}**",
        f"{spread(rival)} ({' or '.join(sorted(set(kinds)))})",
        f"{target or 'the peer'}: {met}",
        spread(ours(name, labels, "estimate")),
        f"{mean(ours(name, labels, 'calibration')):.3f}",
        f"{mean(ours(name, labels, 'seconds')):.0f}, {mean(seconds):.0f}",
    ]


def missing_row(name: str, target: float) -> list[str]:
    found = by_seed(name, ALL, "missing")
    met = verdict(100 * mean(found), target)
    return [
        name,
        f"**{spread(found)}**",
        spread(best_of(name, ALL, "missing")[0]),
        f"{target}: {met}",
    ]


def figures() -> dict[str, str]:
    lead = 100 * mean(mean(ours(name, ALL)) - mean(theirs(name, ALL)) for name in TARGETS)
    halves = table(HEADER, [row_for(name, ALL, target) for name, target in TARGETS.items()])
    return {
        "halves": f"{halves}\n\nOver these six, graft leads by **{lead:.2f}** points; "
        f"the target of {LEAD_TARGET} is {verdict(lead, LEAD_TARGET, 2)}.",
        "missing": table(HEADER[:4], [missing_row(*task) for task in WITH_MISSING_VIEWS.items()]),
        "few": table(HEADER, [row_for(*task, None) for task in FEW_LABELS.items()]),
    }
