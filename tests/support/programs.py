"""Compiling each program once for all tests."""

import tempfile
from functools import cache
from pathlib import Path

import pairc


@cache
def shipped(name, **options):
    return pairc.compile(name, **options)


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
