"""evolve on two ranks beside one, each on one thread. It needs two idle cores."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import topics
from command import GRAFT, table

TARGET = 1.7
MEMBERS = 4
MODEL = "--device cpu --threads 1 --hidden 40 --vocab 10000 --pool 3"
PARTS = ["reading", "vectorising", "steps", "between_steps", "saving"]
MPIRUN = "mpirun --oversubscribe --bind-to none --host localhost --stdin none"
ON_THIS_MACHINE = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",  # as in a container
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_osc": "^ucx",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm_rsh_agent": "false",  # in place of ssh
    "HWLOC_COMPONENTS": "-gl,-opencl",
}


def cpu_seconds() -> float:
    used = os.times()
    return used.children_user + used.children_system


def train(ranks: int, data: Path, model: Path) -> dict[str, float]:
    """Seconds: rank 0's for each part, the whole command's, and all its processes' on the CPU."""
    launcher = f"{MPIRUN} -n {ranks}".split() if ranks > 1 else []
    flags = f"{MODEL} --members {MEMBERS} --json --quiet".split()
    began, used = time.perf_counter(), cpu_seconds()
    printed = subprocess.check_output(
        [*launcher, GRAFT, "train", str(data), "-o", str(model), *flags],
        env={**os.environ, **ON_THIS_MACHINE},
    )
    totals = {"whole": time.perf_counter() - began, "CPU": cpu_seconds() - used}
    return {**json.loads(printed)["profile"], **totals}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=200000)
    parser.add_argument("--repeats", type=int, default=1, help="of each run, for the median")
    asked = parser.parse_args()
    runs: dict[int, list[dict[str, float]]] = {1: [], 2: []}
    with tempfile.TemporaryDirectory() as name:
        data = topics.write(Path(name, "topics.csv"), asked.documents)
        models = {ranks: Path(name, f"{ranks}.h5") for ranks in runs}
        for _ in range(asked.repeats):
            for ranks, times in runs.items():
                times.append(train(ranks, data, models[ranks]))
        if models[1].read_bytes() != models[2].read_bytes():
            sys.exit("one rank and two trained different models")
    one, two = (
        {part: statistics.median(run[part] for run in times) for part in times[0]}
        for times in runs.values()
    )
    rows = [
        [part.replace("_", " "), f"{one[part]:.1f}", f"{two[part]:.1f}", f"{speed:.2f}×"]
        for part in [*PARTS, "whole"]
        for speed in [one[part] / two[part]]
    ]
    print(table([f"{asked.documents:,} documents", "1 rank, s", "2 ranks, s", "Speed"], rows))
    verdict = "meets" if one["whole"] / two["whole"] >= TARGET else "misses"
    print(f"\nThe models are equal, and the whole {verdict} the target of {TARGET}×.")
    print(f"One rank used {one['CPU']:.0f} s of CPU time, and two used {two['CPU']:.0f} s.")


if __name__ == "__main__":
    main()
