"""The Python package among signals, threads, processes and h5py. Each case is a process."""

import os
import pty
import select
import signal
import subprocess
import sys
import textwrap
import time

from harness import BUILD, ENVIRONMENT, ROOT

PATHS = {
    "GRAFT_LIBRARY": str(BUILD / "libgraft.so"),
    "PYTHONPATH": f"{ROOT}/python:{ROOT}/tests/command",
}
PRELUDE = """
import graft, samples
labels, texts = map(list, zip(*samples.documents()))
model = graft.EvolveClassifier(device="cpu", hidden=6, epochs=3)
"""


def start(program, **options):
    return subprocess.Popen(
        [sys.executable, "-c", PRELUDE + textwrap.dedent(program)],
        env={**ENVIRONMENT, **PATHS},
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
        **options,
    )


def output_of(process):
    try:
        output = process.communicate(timeout=120)[0]
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0
    return output.split()


def test_training_shows_a_bar_lets_python_run_and_stops_on_ctrl_c():
    """The calling thread draws the bar, which it could not if training held the GIL."""
    screen, terminal = pty.openpty()
    program = """
        import signal, threading
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model.fit(texts, labels).set_params(epochs=100000, generations=10000, threads=1)
        try:
            model.fit(texts, [label.upper() for label in labels])
        except KeyboardInterrupt:
            print("stopped", threading.active_count(), model.predict(texts)[0])
        """
    process = start(program, stderr=terminal)
    os.close(terminal)
    with open(screen, "rb", buffering=0) as drawn:
        shown = b""
        deadline = time.monotonic() + 60
        while b"%, loss " not in shown and time.monotonic() < deadline:
            if select.select([drawn], [], [], 1)[0]:
                shown += drawn.read(4096)
        process.send_signal(signal.SIGINT)
        assert output_of(process) == ["stopped", "1", "billing"]
    assert b"%, loss " in shown


def test_workers_train_after_the_parent_has_used_threads():
    """The net is wide enough for OpenMP, whose threads a forked child would wait for."""
    program = """
        import copy, joblib
        model.set_params(hidden=512, threads=2)
        expected = model.fit(texts, labels).predict_proba(texts)
        for backend in "multiprocessing", "loky", "threading":
            jobs = [joblib.delayed(copy.deepcopy(model).fit)(texts, labels) for _ in range(2)]
            for fitted in joblib.Parallel(2, backend=backend)(jobs):
                print((fitted.predict_proba(texts) == expected).all())
        """
    assert output_of(start(program)) == ["True"] * 6


def test_threads_save_and_load_beside_h5py():
    program = """
        import concurrent.futures, h5py
        model.fit(texts, labels)
        def round_trip(number):
            model.save(f"{number}.h5")
            with h5py.File(f"{number}.h5") as file, h5py.File(f"own{number}.h5", "w") as own:
                own["words"] = texts
                read = own["words"][:].size + file["classes"].size
            return read + graft.load(f"{number}.h5").hidden
        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            print(*pool.map(round_trip, range(24)))
        """
    assert output_of(start(program)) == ["69"] * 24
