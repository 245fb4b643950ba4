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
