"""Seeded data with more rows than a run keeps of those that it streams, and caps on memory."""

import os
import re

import numpy as np
from harness import write_table

ROWS = 40000
TOPICS = 4


def documents(count=ROWS, length=40, labelled=60, seed=0):
    """(topic, is labelled, text), of which a few have no word."""
    chance = np.random.default_rng(seed)
    topics = np.arange(count) % TOPICS
    words = chance.integers(300, size=(count, length))
    words += 300 * (1 + topics[:, None]) * (chance.random(words.shape) < 0.15)
    spellings = np.array([f"w{number}" for number in range(words.max() + 1)], dtype=object)
    return [
        (f"topic{topic}", row < labelled, " ".join(spellings[own]) if row % 997 < 996 else "")
        for row, (topic, own) in enumerate(zip(topics, words, strict=True))
    ]


def write_documents(path, rows=None):
    rows = documents() if rows is None else rows
    write_table(path, ["label", "text"], [(topic * known, text) for topic, known, text in rows])


def write_views(path):
    """A text, 28 numbers that a row in seven lacks, and two that a single batch's rows have."""
    numbers = np.random.default_rng(1).integers(-99, 99, size=(ROWS, 30)).astype(object)
    numbers[::7, :28] = numbers[np.arange(ROWS) % 25 > 0, 28:] = ""
    write_table(
        path,
        ["label", "text", *(f"x{i}" for i in range(30))],
        [
            (topic * known, text, *own)
            for (topic, known, text), own in zip(documents(), numbers.tolist(), strict=True)
        ],
    )


def cap_asked_for(graft, *words):
    """The megabytes that a refusal names."""
    message = graft.refuses("train", *words, "-o refused.h5 --memory 8M")
    return int(re.search(r"this run needs (\d+)M of memory, and --memory is 8M", message)[1])


def peak_megabytes(graft, *words):
    """Of a command that must succeed. A child's count starts from its parent's, hence `time`."""
    graft.launcher = ("time", "--format=%M", "--output=peak")
    graft.run(*words)
    graft.launcher = ()
    with open("peak") as file:
        peak = int(file.read()) / 1024
    os.remove("peak")
    return peak
