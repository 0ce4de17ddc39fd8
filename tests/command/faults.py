"""Running a command again and again, with another of its calls failing each time.

tests/faults/shim.c lists the kinds of fault. GRAFT_FAULTS says which calls of a kind fail: a seeded
few if it is not set, or so many if it is a number; the first from each call stack if it is
`stacks`; and every one if `all`.
"""

import os
import re
import shutil
import signal
import tempfile
from dataclasses import replace
from pathlib import Path

import large
import numpy as np
import samples
from harness import BUILD, ENVIRONMENT

EXTENT = os.environ.get("GRAFT_FAULTS")

# Runs of a few steps, with every stage of their methods.
BRIEF = {
    "rows.csv": "--members 1 --hidden 4 --pool 2 --generations 1 --epochs 1 --batch 32",
    "rows.mat": "--members 1 --encoder 4 --ae-rounds 2 --sup-rounds 2",
}
PREPARE = "prepare a.csv b.csv --unlabeled c.csv -o corpus.h5"
PAGED = "eval model.h5 {} --memory 1M"  # many.csv outgrows that, and so does its corpus


def write_files_to_prepare():
    for seed, name in enumerate("abc"):
        samples.write_documents(f"{name}.csv", 12, seed)


def write_many_rows(graft):
    large.write_documents("many.csv", large.documents(9000, length=4, labelled=9000))
    graft.train("many.csv --labels-per-class 5 --self-train 0 --vocab 50", BRIEF["rows.csv"])
    graft.run("prepare", "many.csv -o many.h5")


def contents_here():
    return {str(path): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def untimed(printed):
    return re.sub(r", [\d.]+ s$", "", printed, flags=re.MULTILINE)


def with_fault(graft, fault, log):
    """`fault` is such as "fsync 2". The command makes the file `log`."""
    shim = {
        "LD_PRELOAD": str(BUILD / "faults/shim.so"),
        "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        "GRAFT_FAULT": fault,
        "GRAFT_FAULT_LOG": str(log),
    }
    return replace(graft, environment={**graft.environment, **shim})


def choose_calls(stacks, few, by_stack):
    if EXTENT == "all" and not by_stack:
        return range(1, len(stacks) + 1)
    firsts = sorted(1 + np.unique(stacks, return_index=True)[1])
    if EXTENT in ("all", "stacks"):
        return firsts
    chance, few = np.random.default_rng(0), int(EXTENT or few)
    return sorted({firsts[-1], *chance.permutation(firsts)[: few - 1]})


def restore(saved):
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(saved, ".", dirs_exist_ok=True)


def each_fault(graft, kind, words, check, few=2, by_stack=False):
    """Calls check(result, undisturbed) after each run, and reports all the runs that fail it.

    Each starts from the working folder as it is now, and its result has the `files` that it left.
    The calls are counted in the undisturbed run, so each run must make the same ones.
    `by_stack` is for a command that makes too many for all to be failed.
    """
    with tempfile.TemporaryDirectory() as folder:
        saved, log = shutil.copytree(".", Path(folder, "files")), Path(folder, "log")

        def run(call, status):
            restore(saved)
            log.unlink(missing_ok=True)
            result = with_fault(graft, f"{kind} {call}", log).run(*words.split(), status=status)
            assert log.read_text(), "the call was never made"
            result.stdout, result.files = untimed(result.stdout), contents_here()
            result.message = result.stderr.rstrip().rpartition("\n")[2]
            return result

        undisturbed = run(0, 0)
        stacks = log.read_text().split()
        calls, failures = choose_calls(stacks, few, by_stack), []
        for call in calls:
            try:
                check(run(call, -signal.SIGKILL if kind == "kill" else [0, 1]), undisturbed)
            except AssertionError as error:
                failures.append(f"GRAFT_FAULT='{kind} {call}': {error}")
        print(f"{kind}: {len(calls)} of {len(stacks)} calls")
        assert not failures, "\n".join(failures)


def assert_same(result, undisturbed):
    assert result.stdout == undisturbed.stdout, "it printed another result"
    assert result.files == undisturbed.files, "it left other files"
