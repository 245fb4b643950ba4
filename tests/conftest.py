import gc
import os
import subprocess
import sys
import tempfile

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

# Seeded and quick by default; HYPOTHESIS_PROFILE=long runs the same properties at random and at length.
settings.register_profile(
    "quick", max_examples=30, derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("quick"), max_examples=3000, derandomize=False)
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick"))

# The compiler verifies its IR after every pass, here and in the commands that the tests start.
os.environ.setdefault("PAIRC_VERIFY_IR", "1")
# Without bytecode, each of those commands would spend a second on translating pairc.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
# The compiler and Amaranth make millions of objects and few cycles.
gc.set_threshold(100_000)


def pytest_configure(config):
    if not hasattr(config, "workerinput"):
        folder = tempfile.TemporaryDirectory(prefix="pairc-builds-")
        config.add_cleanup(folder.cleanup)
        os.environ["PAIRC_TEST_BUILDS"] = folder.name


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        marker = item.get_closest_marker("slow_except")
        if marker and item.callspec.id not in marker.args:
            item.add_marker("slow")


def pytest_runtest_logfinish():
    """What outlives a test is mostly cached for good. Searching all of that for cycles would take seconds each time."""
    gc.collect()
    gc.freeze()


@pytest.fixture
def monkeypatch(monkeypatch):
    """The cache knows pairc by its files. So once a test patches code, its compiles are neither recalled nor kept."""
    plain_setattr = monkeypatch.setattr

    def uncached_setattr(*arguments, **options):
        plain_setattr("pairc.isa.memo.is_enabled", False)
        plain_setattr(*arguments, **options)

    monkeypatch.setattr = uncached_setattr
    return monkeypatch


@pytest.fixture
def uncached(monkeypatch):
    """Each compile is really done."""
    monkeypatch.setattr("pairc.isa.memo.is_enabled", False)


@pytest.fixture
def without_stops(monkeypatch):
    """-O0 gives the words that a back end makes of the source as it stands, with none for the debugger."""
    from pairc.compiler.restraints import UNRESTRAINED

    monkeypatch.setattr("pairc.compiler.driver.WITH_STOPS", UNRESTRAINED)


def launch_once(tool):
    """Each of YoWASP's tools compiles itself at its first launch, which no two workers may do at once."""
    with FileLock(os.path.join(os.environ["PAIRC_TEST_BUILDS"], "yowasp.lock")):
        subprocess.run([*tool.command(), "--help"], capture_output=True)


@pytest.fixture(scope="session")
def yowasp():
    from pairc.hardware.synthesis.tools import YOSYS

    launch_once(YOSYS)


@pytest.fixture(scope="session")
def ecp5_tools():
    from pairc.hardware.synthesis.tools import ECPPACK, NEXTPNR_ECP5

    launch_once(NEXTPNR_ECP5)
    launch_once(ECPPACK)


@pytest.fixture
def usual_recursion_limit():
    """Importing py_ecc raises the limit past what the C stack holds."""
    raised = sys.getrecursionlimit()
    sys.setrecursionlimit(1000)
    yield
    sys.setrecursionlimit(raised)
