"""A compile that comes from the cache cannot be told from one that does not."""

import os
import shutil
import subprocess
import sys
import warnings
from contextlib import ExitStack
from pathlib import Path
from unittest import mock
from uuid import uuid4

import pytest
from msgspec.structs import replace

import pairc
from pairc import compiler
from pairc.compiler.frontend import calls
from pairc.compiler.validation.microcoded_side import MicrocodedRun
from pairc.isa import logging_files, memo, serialise

SOURCE = "use core;\nuse part;\nconst N = 2;\nprogram f(x: Word) -> (y: Word) { y = g(x) + N; print(y); }\n"
DOUBTFUL = "use bls12_381;\nprogram f(x: Fp) -> (y: Fp) { y = x; }\nfn *(a: Fp, b: Fp) = a;\n"


@pytest.fixture
def source(tmp_path):
    """In a folder that no earlier run of the tests has left in the cache."""
    folder = tmp_path / uuid4().hex
    folder.mkdir()
    (folder / "part.pair").write_text("use core;\nfn g(x: Word) = x + 1;\n")
    (folder / "f.pair").write_text(SOURCE)
    return folder / "f.pair"


@pytest.fixture
def compiles():
    with mock.patch.object(compiler, "compile_source", wraps=compiler.compile_source) as spy:
        yield spy


def observed(path, **options):
    with logging_files() as log, warnings.catch_warnings(record=True, action="always") as told:
        built = pairc.compile(path, **options)
    return built.image, built.files("out"), built.explanation, log.read, [str(each.message) for each in told]


def y(path, **options):
    return pairc.compile(path, **options).run(x=10).integers["y"]


def test_the_second_compile_gives_all_that_the_first_did(source, compiles):
    first = observed(source)
    assert observed(source) == first and compiles.call_count == 1
    assert first[0].instrumented and source.with_name("part.pair") in first[3]
    with mock.patch.object(memo, "is_enabled", False):
        assert observed(source) == first


def test_warnings_are_told_again_and_fail_a_strict_compile(source, compiles):
    source.write_text(DOUBTFUL)
    with pytest.raises(pairc.PaircError, match=r"f\.pair:3:.*never called"):
        pairc.compile(source, strict=True)
    (told,) = observed(source)[4]
    assert told.startswith(f"{source}:3:") and observed(source)[4] == [told]
    with pytest.raises(pairc.PaircError, match="never called"):
        pairc.compile(source, strict=True)
    assert compiles.call_count == 1
    spelt = os.path.relpath(source)
    assert observed(spelt)[4][0].startswith(f"{spelt}:3:")


def test_an_edit_is_seen_though_size_and_time_stay(source):
    part = source.with_name("part.pair")
    assert y(source) == 13
    before = part.stat()
    part.write_text(part.read_text().replace("1", "5"))
    os.utime(part, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert y(source) == 17
    part.unlink()
    with pytest.raises(pairc.PaircError, match=r"there is no `part\.pair`"):
        y(source)


def test_a_new_file_shadows_the_librarys(source):
    source.write_text("use bytes;\nuse core;\nprogram f(x: Word) -> (y: Word) { y = x + 1; }\n")
    assert y(source) == 11
    source.with_name("bytes.pair").write_text("no source")
    with pytest.raises(pairc.PaircError, match=r"bytes\.pair:1"):
        y(source)


def test_each_option_has_an_entry_of_its_own(source, compiles):
    variants = [
        {"validate": False},
        {},
        {"defines": {"N": 3}},
        {"optimise": False},
        {"table_bytes": 100},
        {"timing": "generated"},
        {"settings": {"memories.m2": 200}},
        {"machine": "universal"},
        {"microcode": "custom"},
    ]
    for count, options in enumerate(variants, 1):
        assert pairc.compile(source, **options).image == pairc.compile(source, **options).image
        assert compiles.call_count == count


def test_a_change_to_the_machine_or_the_rom_is_seen(source):
    machine, rom = source.with_name("chip.toml"), source.with_name("chip.rom")
    for words in (200, 100):
        machine.write_text(f'extends = "bls12-381"\n[memories]\nm2 = {words}\n')
        assert pairc.compile(source, machine=machine).image.machine.memories.m2 == words
    for name, routine in (("one", "*(Fp2, Fp2)"), ("two", "+(Fp6, Fp6)")):
        source.with_name(f"{name}.pair").write_text(f"use bls12_381;\nmicrocode {{ {routine}; }}")
        pairc.build_rom(source.with_name(f"{name}.pair"), rom)
        assert pairc.compile(source, microcode=rom).image.rom.name == name


def test_a_change_to_the_code_is_seen_and_a_hit_imports_no_compiler(source, tmp_path):
    copy = shutil.copytree(Path(pairc.__file__).parent, tmp_path / "packages" / "pairc")
    for part in ("isa", "assembler", "compiler", "simulator", "programs"):
        shutil.copytree(memo._origin(f"pairc.{part}").parent, copy / part, dirs_exist_ok=True)
    # `-S` leaves out the finder of an editable install, which would lead back to the originals.
    script = f"import sys; sys.path[:] = {[str(copy.parent), *sys.path]}; import pairc; pairc.compile({str(source)!r})"
    command = [sys.executable, "-S", "-c", f"{script}; print('pairc.compiler' in sys.modules)"]

    def has_compiled():
        return subprocess.run(command, capture_output=True, text=True, check=True).stdout == "True\n"

    assert has_compiled() and not has_compiled()
    with (copy / "compiler" / "passes" / "folding.py").open("a") as file:
        file.write("# Changed.\n")
    assert has_compiled()


def test_nothing_is_kept_if_the_code_changes_under_a_process(source, compiles):
    with mock.patch.object(memo, "STARTED", 0):
        assert y(source) == y(source) == 13
    assert compiles.call_count == 2


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PAIRC_CACHE", str(tmp_path / "cache"))


def tower_program(source, body, definitions=""):
    source.write_text(f"use bls12_381;\n{definitions}\nprogram f(x: Fp6) -> (y: Fp6) {{ {body} }}\n")
    return source


def test_what_holds_for_every_program_is_tried_once(source, own_cache):
    steps = (MicrocodedRun, "_try"), (calls, "check_alternative")
    with ExitStack() as stack:
        spies = [
            stack.enter_context(mock.patch.object(*step, autospec=True, side_effect=getattr(*step))) for step in steps
        ]
        first = pairc.compile(tower_program(source, "y = x * inverse(x);"))
        counts = [spy.call_count for spy in spies]
        second = pairc.compile(tower_program(source, "y = x * inverse(x); // Edited.\n"))
        assert all(counts) and [spy.call_count for spy in spies] == counts
    assert first.image.program.overlays[0].words == second.image.program.overlays[0].words


def test_a_rom_with_another_word_is_tried_again(source, own_cache):
    tower_program(source, "y = x * x;", "microcode { *(Fp6, Fp6); }")
    path = source.with_name("chip.rom")
    rom = pairc.build_rom(source, path)
    source.write_text("use bls12_381;\nprogram f(x: Fp6, z: Fp6) -> (y: Fp6) { y = x * z; }\n")
    pairc.compile(source, microcode=path)
    first, second, *rest = rom.code.words
    path.write_text(serialise(replace(rom, code=replace(rom.code, words=(second, second, *rest)))))
    with pytest.raises(pairc.PaircError, match="fails validation"):
        pairc.compile(source, microcode=path)
    assert first != second
