"""Progress on stderr: a bar on a terminal or in a notebook, and elsewhere a line now and then."""

from __future__ import annotations

import math
import shutil
import sys
import time
from typing import NamedTuple

BAR_WIDTH = 16
SECONDS_BETWEEN_LINES = 10


class Progress(NamedTuple):
    work: bytes
    done: int
    total: int  # 0 if it is unknown
    loss: float


class Display:
    def __init__(self, verbose: int) -> None:
        self._verbose = verbose
        self._began = self._shown = time.monotonic()
        self._bar_length = 0

    def show(self, progress: Progress | None) -> None:
        if not self._verbose or progress is None:
            return
        now, share = time.monotonic(), min(progress.done / max(progress.total, 1), 1)
        minutes, seconds = divmod(int(now - self._began), 60)
        work = f"{minutes}:{seconds:02} {progress.work.decode(errors='replace')}"
        figures = (f"{share:.0%}" if progress.total else f"{progress.done} rows") + (
            "" if math.isnan(progress.loss) else f", loss {progress.loss:.4g}"
        )
        if sys.stderr.isatty() or "ipykernel" in sys.modules:
            bar = f"[{'#' * int(share * BAR_WIDTH):{BAR_WIDTH}}] " if progress.total else ""
            line = f"{work}: {bar}{figures}"[: shutil.get_terminal_size().columns - 1]
            print(f"\r{line:{self._bar_length}}", end="", file=sys.stderr, flush=True)
            self._bar_length = len(line)
        elif now - self._shown >= SECONDS_BETWEEN_LINES:
            print(f"{work}: {figures}", file=sys.stderr, flush=True)
            self._shown = now

    def note(self, text: str) -> None:
        if self._verbose > 1:
            self.clear()
            print(text, file=sys.stderr, flush=True)

    def clear(self) -> None:
        if self._bar_length:
            print(f"\r{' ' * self._bar_length}\r", end="", file=sys.stderr, flush=True)
        self._bar_length = 0
