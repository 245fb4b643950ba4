"""Worker processes, from a script as people write it."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

import pairc
from pairc.isa import Diagnostic, Location, strictly, warn
from pairc.simulator import worker_processes

SOURCE = ".input k: Fp, secret\nloop 2000\nsquare k, k\nnext\nhalt\n"
START = "import multiprocessing, pairc\nmultiprocessing.set_start_method('spawn')\nprint('started', flush=True)\n"


def script(folder, text):
    (folder / "t.s").write_text(SOURCE)
    (folder / "script.py").write_text(START + text)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "script.py"], cwd=folder, text=True, start_new_session=True, **pipes)


def test_a_script_needs_no_main_guard(tmp_path):
    text = "print(pairc.compile('t.s').leak(traces=40, jobs=2).leaks)\n"
    text += "print(len(pairc.explore('polynomial', {'m2': [64, 128]}, jobs=2).points))\n"
    assert script(tmp_path, text).communicate(timeout=120) == ("started\nTrue\n2\n", "")


@pytest.mark.slow_except("leak")
@pytest.mark.skipif(os.name != "posix", reason="needs process groups")
@pytest.mark.parametrize(
    "call",
    [
        "pairc.compile('t.s').leak(traces=10**8, jobs=2)",
        "pairc.explore('pairing', {'m2': range(200, 4000)}, jobs=2)",
    ],
    ids=["leak", "explore"],
)
def test_an_interrupt_stops_the_workers(tmp_path, call):
    # A shell starts its background jobs with the signal ignored, and Python then leaves it so.
    listen = "import signal\nsignal.signal(signal.SIGINT, signal.default_int_handler)\n"
    process = script(tmp_path, f"{listen}try:\n    {call}\nexcept KeyboardInterrupt:\n    print('stopped')\n")
    try:
        busy = []
        while len(busy) < 2 and process.poll() is None:
            time.sleep(0.1)
            busy = [child for child in psutil.Process(process.pid).children() if child.cpu_times().user > 0.6]
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60) == ("started\nstopped\n", "")
        assert not any(worker.is_running() for worker in busy)
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)


def test_a_worker_that_dies_is_reported():
    with pytest.raises(pairc.PaircError, match="has died"), worker_processes(1) as pool:
        pool.submit(os._exit, 1).result()


@pytest.mark.parametrize("jobs", [1, 2])
def test_warnings_of_an_exploration_reach_the_caller_once(jobs):
    class Doubtful:
        """A constant that warns as each build spells it."""

        def __str__(self):
            warn(Diagnostic("doubtful", Location("t.pair", 1, 2)))
            return "2"

    def explore(**options):
        return pairc.explore("polynomial", {"m2": [64, 128]}, jobs=jobs, defines={"TERMS": Doubtful()}, **options)

    with pytest.warns(pairc.PaircWarning) as caught:
        assert all(point.figures for point in explore().points)
    assert [str(each.message) for each in caught] == ["t.pair:1:2: warning: doubtful"]
    with pytest.raises(pairc.PaircError, match="error: doubtful"):
        explore(strict=True)
    with pytest.raises(pairc.PaircError, match="error: doubtful"), strictly():
        explore()
