"""Building and running small firmware in tests."""

import os
import shutil

import pytest

import pairc
from pairc.assembler import assemble, c_header
from pairc.isa import Rom, load_machine
from pairc.simulator import system

GCC = "riscv64-unknown-elf-gcc"
COMPILERS = pytest.mark.parametrize("cc", [None, GCC], ids=["zig", "gcc"])


def require(cc):
    if cc and not shutil.which(cc):
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{cc} is not installed")


def write_headers(folder, *assemblies):
    """Assemble each text, write its header into the folder, and return the images."""
    images = [assemble(text) for text in assemblies]
    for image in images:
        (folder / f"{image.program.name}.h").write_text(c_header(image))
    return images


def build(folder, sources, cc=None, flags=(), **options):
    """`sources` is the text of main.c, or texts by file name. Any warning is an error."""
    require(cc)
    sources = {"main.c": sources} if isinstance(sources, str) else sources
    for name, text in sources.items():
        (folder / name).write_text(f'#include "pairc_host.h"\n{text}')
    paths = [folder / name for name in sources]
    built = pairc.build_firmware(
        paths, folder / "main.elf", include=[folder], cc=cc, flags=["-Werror", *flags], **options
    )
    assert not built.warnings
    return built.path


def run(elf, input=b"", rom=None, machine=None, **options):
    """On a chip with this ROM, or with none."""
    return system.run_firmware(
        system.read_firmware(elf), machine or load_machine(), rom or Rom(), input=input, **options
    )
