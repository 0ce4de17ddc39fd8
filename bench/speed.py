"""Measures graft beside its peers on the CPU, and writes the figures of docs/performance.md.

`make bench` runs it. docs/results.md says what the folder GRAFT_DATA holds.
"""

from __future__ import annotations

import tempfile
from pathlib import Path

import sklearn
import torch
from chart import Bar, chart
from command import ROOT, Json, data_file, fill_page, graft, table, unpack_news
from contest import Result, hold
from peer_race import Pace
from real_contests import MULTIVIEW, cotrain_contests, evolve_contest, reading_seconds, train

PAGE = ROOT / "docs/performance.md"
STEP_TARGET, READING_TARGET = 4, 5
THREADS = [1, 2]
DECODERS = "decode-sigmoid decode-softmax --device cpu --threads 1 --seconds 2"


def peaks_of(report: Json) -> dict[str, float]:
    """GFLOP/s by precision. The last is what training uses."""
    return {c["precision"]: c["gflop_per_second"] for c in report["ceilings"] if c["precision"]}


def steps_table(results: list[Result], peak: float) -> str:
    alone = {result.name: result.ours for result in results if result.threads == 1}
    rows = []
    for r in results:
        fastest = r.flops / (1e9 * peak * r.threads)
        rows.append(
            [r.name, str(r.threads), f"{1e3 * r.ours:.2f}", f"{1e3 * r.rival:.2f}"]
            + [f"**{r.rival / r.ours:.1f}×**", f"{fastest / r.ours:.0%}"]
            + [
                f"{r.rival / fastest:.1f}×",
                f"{alone[r.name] / r.ours:.2f}×" if r.threads > 1 else "",
            ]
            + [r.variants]
        )
    header = ["Work", "Threads", "graft, ms", "PyTorch, ms", "Ratio", "graft's share of the peak"]
    return table([*header, "Ratio at the peak", "Against 1 thread", "The rival"], rows)


def threads_of(result: Result) -> str:
    return f"{result.threads} thread{'s' * (result.threads > 1)}"


def stock_sentence(results: list[Result]) -> str:
    ratios = [f"{r.stock / r.ours:.1f}× on {threads_of(r)}" for r in results if r.stock is not None]
    start = "Against the fastest variant that keeps PyTorch's own loss, evolve's ratio is"
    return f"{start} {' and '.join(ratios)}." if ratios else ""


def decoder_table(report: Json) -> str:
    rows = [
        [t["operation"], t["precision"], f"{1e3 * t['seconds']:.1f}"]
        + [f"{t['gflop_per_second']:.0f}", f"**{t['share_of_ceiling']:.0%}**"]
        for t in report["timings"]
    ]
    return table(["Operation", "Products", "ms", "GFLOP/s", "Share of that precision's peak"], rows)


def runs_table(news: Path, model: Path) -> str:
    jobs = {"20 Newsgroups": (news, "--labels-per-class 10")}
    jobs.update({name: (data_file(file), "") for name, file in MULTIVIEW.items()})
    rows = []
    for name, (data, flags) in jobs.items():
        run = train(data, model, THREADS[-1], flags)
        part = {key: seconds / run["seconds"] for key, seconds in run["profile"].items()}
        shares = [part["reading"] + part["vectorising"], part["steps"]]
        shares.append(part["between_steps"] + part["saving"])
        rows.append([name, f"{run['seconds']:.1f}", *(f"{share:.1%}" for share in shares)])
    return table(
        ["Run", "Seconds", "Reading", "Steps", "Heads, scoring, breeding and saving"], rows
    )


def measure(scratch: Path) -> tuple[dict[str, str], list[Bar]]:
    news, model = unpack_news(scratch)[0], scratch / "model.h5"
    contests = [evolve_contest(news, model)]
    contests += [contest for name in MULTIVIEW for contest in cotrain_contests(name, model)]
    results = [result for contest in contests for result in hold(contest, "cpu", THREADS, Pace())]
    ours, theirs = reading_seconds(news, model)
    decoders = graft("bench", *DECODERS.split())
    peaks = peaks_of(decoders)
    figures = {
        "machine": f"Measured on {decoders['card']} (`{decoders['device']}`), with PyTorch "
        f"{torch.__version__.split('+')[0]} and scikit-learn {sklearn.__version__}.\n"
        "A core's peak is "
        + " and ".join(f"{peak:.0f} GFLOP/s in {name}" for name, peak in peaks.items())
        + ".",
        "steps": f"{steps_table(results, [*peaks.values()][-1])}\n\n{stock_sentence(results)}",
        "decoder": decoder_table(decoders),
        "reading": f"graft takes {ours:.2f} s and `TfidfVectorizer` {theirs:.2f} s: "
        f"**{theirs / ours:.1f}×**.",
        "runs": runs_table(news, model),
    }
    bars = [Bar(f"{r.name}, {threads_of(r)}", r.rival / r.ours, STEP_TARGET) for r in results]
    return figures, [*bars, Bar("reading 20 Newsgroups", theirs / ours, READING_TARGET)]


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        figures, bars = measure(Path(scratch))
    fill_page(PAGE, figures)
    title = "graft's speed as a multiple of the fastest peer's; the red marks are the targets"
    PAGE.with_suffix(".svg").write_text(chart(title, bars))


if __name__ == "__main__":
    main()
