"""From Verilog to a shared library that holds a design and its bench, kept in pairc's cache."""

import ctypes
import hashlib
import json
import os
import platform
import shutil
import subprocess
import threading
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pairc.isa import Diagnostic, PaircError
from pairc.isa.cache import cached
from pairc.isa.progress import working

# The result and the arguments of each function of a bench.
Prototypes = dict[str, tuple[Any, ...]]

LIBRARY = "core.so"
OPTIONS = (
    *("--cc", "--exe", "--build", "--prefix", "Vtop", "--Mdir", "objects", "-o", LIBRARY),
    # Another release of Verilator may have other warnings.
    *("-O3", "--x-assign", "fast", "--output-split", "0", "-Wno-fatal"),
    # Hidden symbols keep the libraries of two machines apart in one process.
    *("-CFLAGS", "-fPIC -fvisibility=hidden", "-LDFLAGS", "-shared"),
)
_MAKE = "OPT_GLOBAL=-O1 CXX=c++ LINK=c++"
FOR_SPEED = ("-MAKEFLAGS", f"OPT_FAST=-O2 {_MAKE}")
# For a large design that runs for few cycles. Wide operations stay loops, and functions stay short.
_SHORT = ("--expand-limit", "2", "--output-split-cfuncs", "500")
FOR_SIZE = ("-MAKEFLAGS", f"OPT_FAST=-O1 {_MAKE}", *_SHORT)
# For a run that is shorter than its build. As one file, since each of Verilator's many would read its headers again.
FOR_ONE_RUN = ("-MAKEFLAGS", f"OPT_FAST=-O0 VM_PARALLEL_BUILDS=0 {_MAKE} OPT_GLOBAL=-O0", *_SHORT)
TOOLS = {"verilator": "Verilator", "c++": "a C++ compiler", "make": "make"}
HOW_TO_INSTALL = "`apt install verilator g++ make`, `dnf install verilator gcc-c++ make` or `brew install verilator`"
# What Verilator and its makefile take from the environment.
VARIABLES = ("VERILATOR_ROOT", "VERILATOR_BIN", "CPPFLAGS", "CXXFLAGS", "LDFLAGS", "LDLIBS", "OPT")
LOG_LINES = 20
# Held while a design is generated and built, which no two threads may do at once.
BUILDING = threading.Lock()


def require_tools() -> None:
    for command, name in TOOLS.items():
        if shutil.which(command) is None:
            message = f"the engine `rtl` needs {name}, and there is no `{command}` on the path"
            raise PaircError(Diagnostic(message, hint=f"install it with {HOW_TO_INSTALL}"))


def library(top: str, sources: dict[str, str], effort: tuple[str, ...] = FOR_SPEED) -> bytes:
    """`sources` has texts by their files' names: Verilog, C++ in which the module `top` is `Vtop`, and headers."""
    options = (*OPTIONS, *effort)
    return cached(f"rtl-{_key(top, sources, options)}", lambda: _build(top, sources, options))


def load(contents: bytes, prototypes: Prototypes) -> ctypes.CDLL:
    with TemporaryDirectory(prefix="pairc-rtl-") as folder:
        path = Path(folder, LIBRARY)
        path.write_bytes(contents)
        try:
            functions = ctypes.CDLL(str(path))
        except OSError as error:
            hint = "`TMPDIR` must name a folder from which programs may run"
            raise PaircError(Diagnostic(f"the built core cannot be loaded: {error}", hint=hint)) from None
    for name, (result, *arguments) in prototypes.items():
        function = getattr(functions, name)
        function.restype, function.argtypes = result, arguments
    return functions


def _key(top: str, sources: dict[str, str], options: tuple[str, ...]) -> str:
    """The Verilog itself stands for the machine, its timing, its ROM and the generator."""
    versions = [_run(command, "--version") for command in ("verilator", "c++")]
    computer = (platform.system(), platform.machine(), platform.libc_ver())
    environment = [os.environ.get(name) for name in VARIABLES]
    return hashlib.sha256(json.dumps([top, sources, options, versions, computer, environment]).encode()).hexdigest()


def _build(top: str, sources: dict[str, str], options: tuple[str, ...]) -> bytes:
    with working("Building with Verilator"), TemporaryDirectory(prefix="pairc-rtl-") as folder:
        for name, text in sources.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        names = [name for name in sources if name.endswith((".v", ".cpp"))]
        _run("verilator", *options, "--top-module", top, *names, folder=folder)
        return Path(folder, "objects", LIBRARY).read_bytes()


def _run(*command: str, folder: str | None = None) -> str:
    # If pairc itself runs under make, that one's options are not for this build.
    environment = os.environ | {"MAKEFLAGS": ""}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, errors="replace")
    if done.returncode:
        log = "\n".join((done.stderr or done.stdout).splitlines()[-LOG_LINES:])
        message = f"`{command[0]}` failed to build the core\n{log}".rstrip()
        raise PaircError(Diagnostic(message, hint="the engine `rtl` needs Verilator 5 or later"))
    return done.stdout
