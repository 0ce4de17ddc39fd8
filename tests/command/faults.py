"""Running a command again and again, with another of its calls failing each time.

tests/faults/shim.c lists the kinds of fault. GRAFT_FAULTS says which calls of a kind fail: a seeded
few if it is not set, the first from each call stack if it is `stacks`, and every one if `all`.
"""

import os
import shutil
import signal
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import BUILD, ENVIRONMENT

EXTENT = os.environ.get("GRAFT_FAULTS")


def with_fault(graft, fault, log):
    """`fault` is such as "fsync 2". The command makes the file `log`."""
    shim = {
        "LD_PRELOAD": str(BUILD / "faults/shim.so"),
        "ASAN_OPTIONS": ENVIRONMENT["ASAN_OPTIONS"] + ":verify_asan_link_order=0",
        "GRAFT_FAULT": fault,
        "GRAFT_FAULT_LOG": str(log),
    }
    return replace(graft, environment={**graft.environment, **shim})


def choose_calls(stacks, few):
    if EXTENT == "all":
        return range(1, len(stacks) + 1)
    firsts = sorted(1 + np.unique(stacks, return_index=True)[1])
    if EXTENT == "stacks":
        return firsts
    chance = np.random.default_rng(0)
    others = sorted(set(range(1, len(stacks) + 1)) - set(firsts))
    return sorted([*chance.permutation(firsts), *chance.permutation(others)][:few])


def restore(saved):
    for path in Path().iterdir():
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    shutil.copytree(saved, ".", dirs_exist_ok=True)


def each_fault(graft, kind, *words, few=4, status=1):
    """Yields the result of each run, which starts from the working folder as it is now.

    The calls are counted in an undisturbed run, so each run must make the same ones.
    """
    with tempfile.TemporaryDirectory() as folder:
        saved, log = shutil.copytree(".", Path(folder, "files")), Path(folder, "log")
        with_fault(graft, f"{kind} 0", log).run(*words)
        stacks = log.read_text().split()
        assert stacks, f"there is no call of the kind {kind}"
        calls = choose_calls(stacks, few)
        for call in calls:
            restore(saved)
            log.unlink()
            try:
                result = with_fault(graft, f"{kind} {call}", log).run(
                    *words, status=-signal.SIGKILL if kind == "kill" else status
                )
                assert log.read_text(), "the call was never made"
                yield result
            except BaseException:
                print(f"GRAFT_FAULT='{kind} {call}'")
                raise
        print(f"{kind}: {len(calls)} of {len(stacks)} calls")
