"""The engine for a machine, by its name. Each is imported when first wanted, since the native one loads LLVM."""

from typing import overload

from pairc.isa import AnyMachine, Machine, ParallelMachine, Rom

from .interface import Engine, EngineChoice, ServedEngine


@overload
def open_engine(choice: EngineChoice, machine: Machine, rom: Rom) -> ServedEngine: ...
@overload
def open_engine(choice: EngineChoice, machine: AnyMachine, rom: Rom) -> Engine: ...
def open_engine(choice: EngineChoice, machine: AnyMachine, rom: Rom) -> Engine:
    if callable(choice):
        return choice(machine, rom)
    if isinstance(machine, ParallelMachine):
        from .parallel import ParallelEngine
        from .segments import SegmentEngine

        return SegmentEngine(machine) if choice == "native" else ParallelEngine(machine)
    if choice == "native":
        from .native.engine import NativeEngine

        return NativeEngine(machine, rom)
    from .reference import ReferenceEngine

    return ReferenceEngine(machine, rom)
