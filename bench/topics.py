"""Generated text with topics, for benchmarks of scale."""

from __future__ import annotations

from pathlib import Path

import numpy as np

TOPICS = 20
QUANTILES = 1 << 22
DOCUMENTS_AT_ONCE = 10000


def spell(number: int) -> str:
    """Common words are short, as in a language."""
    syllable = "bdfghklmnprstvwz"[number % 16] + "aeiou"[number // 16 % 5]
    return syllable + (spell(number // 80 - 1) if number >= 80 else "")


def write(
    path: Path,
    documents: int,
    words: int = 50000,
    length: int = 100,
    labelled: int = 200,
    seed: int = 0,
) -> Path:
    """A CSV file of label and text, in which only the first rows have a label.

    A document has about `length` words. Seven in ten follow one Zipf law over the vocabulary, and
    the rest another over its topic's own order of it. The topics do not depend on the seed.
    """
    shares = np.cumsum(1 / (np.arange(words) + 10.0))
    zipf = np.searchsorted(shares, (np.arange(QUANTILES) + 0.5) / QUANTILES * shares[-1])
    orders = np.stack([np.random.default_rng(t).permutation(words) for t in range(TOPICS)])
    spellings = np.array([spell(number) for number in range(words)], dtype=object)
    random = np.random.default_rng([seed, TOPICS])
    with path.open("w") as file:
        file.write("label,text\n")
        for first in range(0, documents, DOCUMENTS_AT_ONCE):
            rows = np.arange(first, min(documents, first + DOCUMENTS_AT_ONCE))
            topics = np.where(
                rows < labelled, rows % TOPICS, random.integers(TOPICS, size=len(rows))
            )
            lengths = random.integers(length // 2, length * 3 // 2 + 1, size=len(rows))
            ranks = zipf[random.integers(QUANTILES, size=lengths.sum())]
            own = random.random(len(ranks)) < 0.3
            ranks[own] = orders[np.repeat(topics, lengths)[own], ranks[own]]
            text, ends = spellings[ranks].tolist(), np.cumsum(lengths)
            for row, topic, start, end in zip(rows, topics, ends - lengths, ends, strict=True):
                label = f"topic{topic}" if row < labelled else ""
                file.write(f"{label},{' '.join(text[start:end])}\n")
    return path
