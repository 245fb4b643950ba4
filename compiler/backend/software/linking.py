"""Compiles a program and its routines into one object file, and lays out its ports."""

from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from msgspec import structs

from pairc.assembler import c_software_header
from pairc.isa import AnyMachine, Port, Signature, write_files
from pairc.isa.registers import CODE_MEMORY, DATA_MEMORY

from ...errors import OutOfRoom
from ...frontend import Entry
from ...host_object import HostObject
from ...ir.structure import Domain, Function, reachable
from ...optimiser import Optimiser
from ...passes.inlining import inline_calls
from .fields import word_limbs
from .lowering import Lowered, lower
from .symbols import LIMB_BYTES, Code, Symbol, closure
from .words import STATE

TRIPLE = "riscv32-unknown-elf"
# Copying the arguments of a function this small takes as long as its work.
MAX_INLINED_SIZE = 6
# Bounds on the stack: for a routine with its runner, and for a kernel or the header's `transfer` below them.
STACK_BYTES_PER_ROUTINE = 128
STACK_BYTES_BELOW = 512
# A kernel on long words needs more, for it cannot keep them in registers.
STACK_BYTES_PER_LIMB = 32
# `pairc2_software_flags` of software.h.
FLAGS = "@pairc2_software = common global [2 x i32] zeroinitializer, align 4"
CALLER_SAVED_REGISTERS = (5, 6, 7, *range(10, 18), *range(28, 32))


@dataclass(frozen=True, repr=False)
class Software:
    """A program for the host alone. `code_bytes` counts constants too, and what other programs may share with it."""

    name: str
    header: str
    object_file: bytes
    code_bytes: int
    data_bytes: int
    explanation: tuple[str, ...]

    def files(self, directory: str | Path) -> dict[Path, str | bytes]:
        return {Path(directory, f"{self.name}.h"): self.header, Path(directory, f"{self.name}.o"): self.object_file}

    def write(self, directory: str | Path) -> list[Path]:
        """Write `NAME.h` and `NAME.o`, and return their paths."""
        write_files(self.files(directory))
        return list(self.files(directory))


def compile_for_host(entry: Entry, machine: AnyMachine, optimiser: Optimiser) -> tuple[Software, HostObject]:
    """The files for the user, and the object file again for the validator."""
    limbs, ports = word_limbs(machine), len(entry.inputs) + len(entry.outputs)
    main = _expanded(optimiser.optimise(entry.function), optimiser)
    lowered: dict[Function, Lowered] = {}
    for function in reachable([main]):
        lowered[function] = lower(function, lowered, limbs, len(entry.inputs))
    # Before the frames, each port has a limb that counts its elements.
    workspace_limbs = ports + lowered[main].frame_size * limbs
    data_bytes = workspace_limbs * LIMB_BYTES
    stack_bytes = _stack_bytes(lowered[main], limbs)
    _check_room(main, "data", data_bytes + stack_bytes, DATA_MEMORY)

    start = _entry_point(main.name, lowered[main], stack_bytes)
    workspace = f"@pairc1_workspace = common global [{max(1, workspace_limbs)} x i32] zeroinitializer, align 4"
    symbols = closure(start)
    definitions = dict.fromkeys([workspace, FLAGS, STATE.definition, *(each.definition for each in symbols)])
    object_file, code_bytes = _object_file("\n".join(definitions))
    _check_room(main, "code", code_bytes, CODE_MEMORY)

    signature = Signature(_placed(entry.inputs, entry.streamed), _placed(entry.outputs, entry.streamed))
    header = c_software_header(main.name, signature, machine.description, start.name, limbs, workspace_limbs)
    explanation = tuple(optimiser.explanation(entry.function))
    claims = HostObject(
        contents=object_file,
        function=main,
        signature=signature,
        entry=start.name,
        word_limbs=limbs,
        word_bits=machine.word_bits,
        polynomials=machine.field_types[0].arithmetic,
        frame_words=lowered[main].frame_size,
        kernels={each.name: each.kernel for each in symbols if each.kernel},
        formulas=_formulas({function: each for function, each in lowered.items() if function is not main}),
    )
    return Software(main.name, header, object_file, code_bytes, data_bytes, explanation), claims


def _formulas(lowered: dict[Function, Lowered]) -> dict[str, list[Function]]:
    """Several functions may come out as one routine. It is listed if they are all formulas of the same types."""
    sharing: dict[str, list[Function]] = {}
    for function, each in lowered.items():
        sharing.setdefault(each.parts[0].name, []).append(function)

    def types(function: Function) -> list[list[Domain]]:
        return [[word.domain for word in words] for words in (function.body.parameters, function.body.yields)]

    formulas = {}
    for name, functions in sharing.items():
        if all(each.is_formula and types(each) == types(functions[0]) for each in functions):
            formulas[name] = functions
    return formulas


def _expanded(main: Function, optimiser: Optimiser) -> Function:
    """What is expanded does not depend on the callers, so that a routine comes out the same in every program."""
    rewritten: dict[Function, Function] = {}

    def expands(callee: Function) -> bool:
        return callee.has_effects or (callee.size <= MAX_INLINED_SIZE and not any(op.blocks for op in callee.body.ops))

    for function in reachable([main]):
        rewritten[function] = optimiser.tidy(inline_calls(function, expands, rewritten.__getitem__))
    return rewritten[main]


def _placed(ports: list[Port], streamed: set[str]) -> tuple[Port, ...]:
    addresses = accumulate((0 if port.name in streamed else port.words for port in ports), initial=0)
    return tuple(
        port if port.name in streamed else structs.replace(port, address=address)
        for port, address in zip(ports, addresses, strict=False)
    )


def _stack_bytes(main: Lowered, limbs: int) -> int:
    return main.depth * STACK_BYTES_PER_ROUTINE + max(STACK_BYTES_BELOW, STACK_BYTES_PER_LIMB * limbs)


def _check_room(main: Function, what: str, size: int, memory: range) -> None:
    if size > len(memory):
        message = f"as software, `{main.name}` needs {size:,} bytes of {what}, and the host has {len(memory):,}"
        raise OutOfRoom(message, main.origin, "split it into several programs, or pass long arrays as streams")


def _entry_point(name: str, main: Lowered, stack_bytes: int) -> Symbol:
    """Runs the part with that number, counted from the last, and then wipes the stack that it used."""
    code = Code(2)
    frame, wanted = code.parameters
    for number, part in enumerate(reversed(main.parts)):
        with code.when(code.test("eq", wanted, number)):
            code.call(part, frame)
    code.call(_scrubber(stack_bytes))
    return code.finish(name, exported=True)


def _scrubber(size: int) -> Symbol:
    code = Code(0)
    stack = code.scratch(size)
    with code.counting(stack, code.op("add", stack, size), LIMB_BYTES) as address:
        code.store(0, address)
    code.zero_registers(CALLER_SAVED_REGISTERS)
    return code.finish("scrub")


def _object_file(text: str) -> tuple[bytes, int]:
    """With the size of its code and constants, before the linker shortens its calls."""
    import llvmlite.binding as llvm

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(
        cpu="generic-rv32", features="+m,+relax", opt=2, reloc="static", codemodel="small", abiname="ilp32"
    )
    module = llvm.parse_assembly(f'target triple = "{TRIPLE}"\ntarget datalayout = "{machine.target_data}"\n{text}')
    module.verify()
    # Nothing more than variables into registers: LLVM's other passes may bring in selects, which become branches.
    passes = llvm.create_new_module_pass_manager()
    passes.add_sroa_pass()
    passes.run(module, llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options()))
    contents = bytes(machine.emit_object(module))
    sections = llvm.ObjectFileRef.from_data(contents).sections()
    return contents, sum(each.size() for each in sections if (each.name() or b"").startswith((b".text", b".rodata")))
