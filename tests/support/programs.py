"""Compiling each program once for all tests."""

import hashlib
import os
import pickle
import tempfile
from functools import cache
from pathlib import Path

from filelock import FileLock

import pairc


@cache
def shipped(name, **options):
    """Compiled once in a test run: its processes share a folder that conftest.py makes."""
    key = hashlib.sha256(repr((name, sorted(options.items()))).encode()).hexdigest()
    path = Path(os.environ["PAIRC_TEST_BUILDS"]) / key
    with FileLock(f"{path}.lock"):
        if not path.exists():
            path.write_bytes(pickle.dumps(pairc.compile(name, **options)))
    return pickle.loads(path.read_bytes())


@cache
def compiled(source, **options):
    """A program from its text, which need not say `use bls12_381;`."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "test.pair"
        path.write_text(source if "use " in source else f"use bls12_381; {source}", encoding="utf-8")
        return pairc.compile(path, **options)


def table_words(program):
    """The size of each table that the host holds, from the smallest up."""
    return sorted(sum(map(len, table.entries)) for table in program.image.program.tables)


def table_bytes(program):
    return sum(table_words(program)) * program.machine.word_bits // 8
