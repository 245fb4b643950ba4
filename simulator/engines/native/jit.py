"""From LLVM IR to functions that Python can call, by way of a cache on disk."""

import hashlib
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import llvmlite
import llvmlite.binding as llvm
from llvmlite import ir

from pairc.isa import Stepper, micro
from pairc.isa.cache import cached


@dataclass(frozen=True)
class Processor:
    """What code is generated for. The names are LLVM's."""

    triple: str
    name: str
    features: frozenset[str]

    def has(self, *features: str) -> bool:
        return self.features.issuperset(features)


@cache
def host_processor() -> Processor:
    """This computer's processor, less the features that `PAIRC_DISABLE_CPU_FEATURES` lists."""
    disabled = os.environ.get("PAIRC_DISABLE_CPU_FEATURES", "").replace(",", " ").split()
    features = frozenset(name for name, present in llvm.get_host_cpu_features().items() if present)
    return Processor(llvm.get_process_triple(), llvm.get_host_cpu_name(), features.difference(disabled))


def compile_module(
    module: ir.Module, processor: Processor, kind: Literal["object", "assembly"] = "object", optimise: bool = False
) -> bytes:
    machine = _target_machine(processor)
    module.triple, module.data_layout = processor.triple, str(machine.target_data)
    parsed = llvm.parse_assembly(str(module))
    parsed.verify()
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options())
    if optimise:
        passes = builder.getModulePassManager()
    else:
        # Most emitters write the code that they mean, so it needs tidying only; LLVM's full pipeline takes far longer.
        passes = llvm.create_new_module_pass_manager()
        passes.add_always_inliner_pass()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
    passes.run(parsed, builder)
    return bytes(machine.emit_object(parsed)) if kind == "object" else str(machine.emit_assembly(parsed)).encode()


class Library:
    """Machine code for this processor, loaded into this process.

    `build` runs only if the cache lacks the code. The `repr` of `key` must hold all that `build` depends on, apart
    from the processor and the source files: those in this folder, the stepper's and the micro-operations'.
    """

    def __init__(self, key: object, build: Callable[[], ir.Module], optimise: bool = False) -> None:
        processor = host_processor()
        described = (key, optimise, processor.triple, processor.name, sorted(processor.features), llvmlite.__version__)
        identity = hashlib.sha256(repr(described).encode() + _emitters()).hexdigest()
        code = cached(f"{identity}.code", lambda: compile_module(build(), processor, optimise=optimise))
        self._engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _target_machine(processor))
        self._engine.add_object_file(llvm.ObjectFileRef.from_data(code))
        self._engine.finalize_object()

    def address(self, function: str) -> int:
        """Where a function begins, for as long as this library lives."""
        return int(self._engine.get_function_address(function))


@cache
def _emitters() -> bytes:
    paths = sorted(Path(__file__).parent.glob("*.py"))
    paths += [Path(inspect.getfile(Stepper)), Path(inspect.getfile(micro))]
    return b"".join(path.read_bytes() for path in paths)


def _target_machine(processor: Processor) -> llvm.TargetMachine:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    # A processor's name implies features that a virtual machine may have turned off, so each is stated either way.
    known = sorted(processor.features.union(llvm.get_host_cpu_features()), key=lambda name: (processor.has(name), name))
    features = ",".join(("+" if processor.has(name) else "-") + name for name in known)
    target = llvm.Target.from_triple(processor.triple)
    return target.create_target_machine(cpu=processor.name, features=features, opt=2, jit=True)
