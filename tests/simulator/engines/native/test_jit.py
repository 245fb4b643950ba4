import ctypes
import subprocess
import sys

import pytest
from llvmlite import ir

from pairc.simulator.engines.native import jit
from pairc.simulator.engines.native.words import I64


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def load(number):
    """What a library that returns this number does return, and whether it had to be built."""
    built = []

    def build():
        built.append(module := ir.Module())
        function = ir.Function(module, ir.FunctionType(I64, []), "number")
        ir.IRBuilder(function.append_basic_block()).ret(I64(number))
        return module

    library = jit.Library(number, build)
    return ctypes.CFUNCTYPE(ctypes.c_uint64)(library.address("number"))(), bool(built)


def test_code_is_built_once_for_each_key(folder):
    assert [load(1), load(2), load(1)] == [(1, True), (2, True), (1, False)]


def test_code_is_built_again_for_other_features(folder, monkeypatch):
    load(1)
    host = jit.host_processor()
    fewer = jit.Processor(host.triple, host.name, host.features - {max(host.features)})
    monkeypatch.setattr(jit, "host_processor", lambda: fewer)
    assert load(1) == (1, True)


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:100] + bytes([data[100] ^ 1]) + data[101:]],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_file_is_rebuilt(folder, damage):
    load(1)
    (path,) = folder.glob("*.code")
    path.write_bytes(damage(path.read_bytes()))
    assert [load(1), load(1)] == [(1, True), (1, False)]


def test_a_file_under_the_name_of_another_is_rebuilt(folder):
    load(1), load(2)
    one, other = folder.glob("*.code")
    texts = one.read_bytes(), other.read_bytes()
    one.write_bytes(texts[1]), other.write_bytes(texts[0])
    assert [load(1), load(2)] == [(1, True), (2, True)]


def test_a_cache_that_cannot_be_written_is_done_without(folder):
    folder.write_text("a file, where the folder should be")
    assert [load(1), load(1)] == [(1, True), (1, True)]


def test_features_can_be_turned_off(monkeypatch):
    feature = max(jit.host_processor().features)
    monkeypatch.setenv("PAIRC_DISABLE_CPU_FEATURES", f"unknown, {feature}")
    assert jit.host_processor().features - jit.host_processor.__wrapped__().features == {feature}


def test_the_simulator_imports_llvm_only_to_run():
    subprocess.run(
        [sys.executable, "-c", "import sys, pairc.simulator; assert 'llvmlite' not in sys.modules"], check=True
    )
