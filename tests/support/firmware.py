"""Building and running small firmware in tests."""

import io
import os
import shutil

import pytest

import pairc
from pairc.assembler import assemble, c_header
from pairc.assembler.c_interface import CInterface
from pairc.isa import Rom, decode_value, encode_value, load_machine, word_kinds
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


def build(folder, sources, cc=None, flags=(), objects=(), **options):
    """`sources` is the text of main.c, or texts by file name. Any warning is an error."""
    require(cc)
    sources = {"main.c": sources} if isinstance(sources, str) else sources
    for name, text in sources.items():
        (folder / name).write_text(f'#include "pairc_host.h"\n{text}')
    paths = [folder / name for name in sources]
    built = pairc.build_firmware(
        [*paths, *objects], folder / "main.elf", include=[folder], cc=cc, flags=["-Werror", *flags], **options
    )
    assert not built.warnings
    return built.path


def run(elf, input=b"", rom=None, machine=None, **options):
    """On a chip with this ROM, or with none."""
    return system.run_firmware(
        system.read_firmware(elf), machine or load_machine(), rom or Rom(), input=input, **options
    )


CALLS = """#include "{name}.h"
static uint8_t in[{input_bytes}], out[{output_bytes}];
int main(void)
{{
    while (host_read(in, sizeof in)) {{
        const uint64_t before = host_cycles();
        const pairc_status status = pairc_{name}({arguments});
        const uint64_t cycles = host_cycles() - before;
        if (status != PAIRC_OK)
            return status;
        host_write(out, sizeof out);
        host_write(&cycles, sizeof cycles);
    }}
    return 0;
}}"""


class CalledFromC:
    """Firmware around the one function of a program for a scheduled machine, or of its `software`."""

    def __init__(self, folder, program, software=None):
        self._machine, self._signature = program.machine, program.image.program.signature
        name = program.image.program.name
        self._bytes_of = CInterface(name, self._signature, program.image.machine).bytes_of
        sizes, arguments = {"in": 0, "out": 0}, []
        for buffer, ports in (("in", self._signature.inputs), ("out", self._signature.outputs)):
            for port in ports:
                arguments.append(f"(void *)({buffer} + {sizes[buffer]})")
                sizes[buffer] += sum(map(self._bytes_of, word_kinds(port.type)))
        (folder / f"{name}.h").write_text(c_header(program.image))
        main = CALLS.format(
            name=name, input_bytes=sizes["in"], output_bytes=sizes["out"], arguments=", ".join(arguments)
        )
        objects = software.write(folder)[1:] if software else []
        self.elf = build(folder, main, objects=objects)

    def run(self, *calls, **options):
        """Each call's outputs and cycles. Its inputs and outputs are as those of `Executable.run`."""
        given = b""
        for inputs in calls:
            for port in self._signature.inputs:
                for kind, word in zip(
                    word_kinds(port.type), encode_value(port.type, inputs[port.name], ""), strict=True
                ):
                    given += self._machine.to_stored(word).to_bytes(self._bytes_of(kind))
        done = pairc.run_firmware(self.elf, input=given, **options)
        assert done.status == 0
        console, results = io.BytesIO(done.output), []
        for _ in calls:
            outputs = {}
            for port in self._signature.outputs:
                stored = [int.from_bytes(console.read(self._bytes_of(kind))) for kind in word_kinds(port.type)]
                outputs[port.name] = decode_value(port.type, [*map(self._machine.from_stored, stored)])
            results.append((outputs, int.from_bytes(console.read(8), "little")))
        return results
