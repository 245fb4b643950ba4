"""What must hold of an image beyond its schema, so that no reader of one needs to check it again."""

import re
from collections.abc import Iterator

from ..diagnostics import PaircError
from ..machine.encoding import Level
from ..machine.microcoded import AnyMachine, Machine, machine_of
from ..machine.stand_in import stand_in
from ..values.signature import (
    ArrayType,
    BoolType,
    ExtensionType,
    FieldType,
    PointType,
    Port,
    RecordType,
    Type,
    WordType,
    base_field,
    parts,
    size_of,
    word_kinds,
)
from .debug_table import Binding, Code
from .programs import Image, Program, Rom, Table

MAX_TYPE_DEPTH = 32
MAX_TYPE_PARTS = 4096
MAX_TYPE_WORDS = 1 << 20


def validate_image(image: Image, machine: AnyMachine | None = None) -> None:
    """Raise the first fault. Illegal words are none: they are faults only when they are run."""
    for fault in _image_faults(image, machine or machine_of(image.machine)):
        raise PaircError(fault)


def type_fault(type_: Type) -> str | None:
    pending, nodes = [(type_, 1, 1)], []
    while pending:
        node, depth, copies = pending.pop()
        nodes.append(node)
        if depth > MAX_TYPE_DEPTH or len(nodes) > MAX_TYPE_PARTS:
            return f"a type may be nested {MAX_TYPE_DEPTH} deep and have {MAX_TYPE_PARTS} parts at most"
        if copies > MAX_TYPE_WORDS:
            return f"a type may have {MAX_TYPE_WORDS:,} words at most"
        for part, times in parts(node):
            pending.append((part, depth + 1, copies * max(times, 1)))
    # Parts come before the whole, whose check takes them to be sound.
    for node in reversed(nodes):
        if fault := _own_fault(node):
            return fault
    return None


def port_fault(port: Port, machine: AnyMachine) -> str | None:
    if fault := type_fault(port.type):
        return fault
    if port.address is None and not machine.host:
        return f"`{port.name}` cannot be a stream: the host of {machine.name} moves nothing during a run"
    if (port.address or 0) + port.words > machine.sizes[machine.data]:
        return f"`{port.name}` does not fit the {machine.sizes[machine.data]} words of {machine.data_name}"
    if port.address is not None and port.length is not None:
        return f"`{port.name}` has both an address and the length of a stream"
    if port.untrusted and (port.random or port.shares > 1):
        return f"`{port.name}` cannot be untrusted, since the host draws or splits it"
    if port.verdict and (port.type != BoolType() or port.address is not None or port.length is not None):
        return f"the verdict `{port.name}` must be a stream of Bools with no length"
    for part in _nested(port.type):
        if _largest_number(part) >> machine.word_bits:
            return f"the type {part.name} of `{port.name}` does not fit a word"
    for kind in word_kinds(port.type):
        if port.shares > 1 and not isinstance(kind, FieldType):
            return f"`{port.name}` cannot be split into shares: only field elements can"
    if any(isinstance(part, PointType) and part.coordinates != 2 for part in _nested(port.type)):
        return f"the points of `{port.name}` must have two coordinates"
    return None


def table_fault(table: Table, machine: AnyMachine) -> str | None:
    if not machine.host:
        return f"there can be no table: the host of {machine.name} moves nothing during a run"
    sizes, room = {len(entry) for entry in table.entries}, machine.sizes[machine.data]
    if len(sizes) != 1 or not 1 <= min(sizes) <= room:
        return f"a table needs entries of one size, from 1 to {room} words"
    if any(word >> machine.word_bits for entry in table.entries for word in entry):
        return f"a word of a table does not fit {machine.word_bits} bits"
    if table.index is None and len(table.entries) > 1:
        return "a table of several entries needs an `index`"
    if not 0 <= (table.index or 0) < room:
        return f"the index of a table lies outside {machine.data_name}"
    return None


def _largest_number(type_: Type) -> int:
    """What a word must hold for this type, its parts aside. The machine holds a prime field's modulus too."""
    match type_:
        case FieldType():
            return type_.modulus - 1 if type_.polynomial else type_.modulus
        case WordType():
            return type_.limit - 1
    return 1


def _nested(type_: Type) -> Iterator[Type]:
    yield type_
    for part, _ in parts(type_):
        yield from _nested(part)


def _own_fault(type_: Type) -> str | None:
    match type_:
        case FieldType() if type_.modulus < 2:
            return f"the field {type_.name} needs a modulus of at least 2"
        case FieldType():
            return _polynomial_fault(type_)
        case WordType() if type_.limit < 1:
            return f"the type {type_.name} needs a limit of at least 1"
        case ExtensionType() if type_.degree < 1 or not isinstance(type_.base, FieldType | ExtensionType):
            return f"the extension {type_.name} needs a field as its base, and a degree of at least 1"
        case RecordType() if len(dict(type_.fields)) < len(type_.fields):
            return f"the record {type_.name} has two fields of one name"
        case RecordType(is_bytes=True) if not all(isinstance(field, WordType) for _, field in type_.fields):
            return f"the fields of the bytes {type_.name} must be words"
        case PointType():
            return _point_fault(type_)
        case ArrayType() | RecordType() if size_of(type_) > MAX_TYPE_WORDS:
            return f"a type may have {MAX_TYPE_WORDS:,} words at most"
    return None


def _polynomial_fault(field: FieldType) -> str | None:
    try:
        if field.arithmetic and field.arithmetic.order != field.modulus:
            return f"the polynomial of {field.name} does not give it {field.modulus:#x} elements"
    except ValueError as error:
        return f"{field.name} is no field: {error}"
    return None


def _point_fault(point: PointType) -> str | None:
    if not isinstance(point.coordinate, FieldType | ExtensionType) or point.coordinates < 2:
        return f"the point type {point.name} needs coordinates in a field"
    size = size_of(point.coordinate)
    whole = (2 * size, size_of(point))
    if len(point.identity) not in whole or len(point.generator) not in (0, *whole) or len(point.b) not in (0, size):
        return (
            f"the point type {point.name} needs {2 * size} words for its identity and its generator, and {size} for b"
        )
    if not all(0 <= word < base_field(point).modulus for word in (*point.identity, *point.generator, *point.b)):
        return f"the point type {point.name} holds a number outside its field"
    return None


def _image_faults(image: Image, machine: AnyMachine) -> Iterator[str]:
    # The name becomes part of file names and of C identifiers.
    if not re.fullmatch(r"\w{1,200}", image.program.name):
        yield f"a program's name has 1 to 200 letters, digits and underscores, unlike {image.program.name[:200]!r}"
    if not machine.moduli:
        yield f"the program has no modulus that suits the machine {machine.name}"
    yield from rom_faults(image.rom, machine)
    for program in filter(None, (image.program, *image.checks.values(), image.instrumented)):
        for fault in _program_faults(program, stand_in(machine) if program is image.instrumented else machine):
            yield f"in `{program.name}`, {fault}"
    for name, check in image.checks.items():
        inputs, outputs = check.signature.inputs, check.signature.outputs
        placed = all(port.address is not None for port in inputs + outputs)
        if not (placed and len(inputs) == len(outputs) == 1 and isinstance(outputs[0].type, BoolType)):
            yield f"the check of {name} must take one value and give one Bool"
    outputs = image.instrumented.signature.outputs if image.instrumented else ()
    for name in sorted({probe.port for probe in image.probes} - {port.name for port in outputs}):
        yield f"the probe `{name}` is no output of the instrumented program"


def rom_faults(rom: Rom, machine: AnyMachine) -> Iterator[str]:
    if "microcode" not in machine.levels:
        if rom != Rom():
            yield f"the machine {machine.name} has no ROM"
        return
    for fault in _code_faults(rom.code, machine.levels["microcode"], machine.code_sizes["microcode"]):
        yield f"in the ROM, {fault}"
    if len(rom.constants) > machine.sizes["c"]:
        yield f"the ROM has {len(rom.constants)} constants, and the machine holds {machine.sizes['c']}"
    if any(word >> machine.word_bits for word in rom.constants):
        yield f"a constant of the ROM does not fit {machine.word_bits} bits"
    for routine in rom.routines:
        if not 0 <= routine.entry < len(rom.code.words) or not 0 <= routine.modulus < len(machine.moduli):
            yield f"the routine `{routine.name}` starts outside the ROM, or names no modulus"
        if not all(0 <= count <= 1 << 24 for count in (routine.d, routine.x, routine.y, *routine.clobbers)):
            yield f"the routine `{routine.name}` has a size or an address out of range"


def _program_faults(program: Program, machine: AnyMachine) -> Iterator[str]:
    if not program.overlays or not program.overlays[0].words:
        yield "there are no instructions"
    if len(program.overlays) > 1 and not isinstance(machine, Machine):
        yield f"there are overlays, which the machine {machine.name} cannot load"
    for code in program.overlays:
        yield from _code_faults(code, machine.instruction, machine.memories.instructions)
    for address, word in program.data.items():
        if not 0 <= address < machine.sizes[machine.data] or word >> machine.word_bits:
            place = f"{machine.data}[{address}]"
            yield f"the data at {place} lies outside {machine.data_name}, or does not fit {machine.word_bits} bits"
    for table in program.tables:
        if fault := table_fault(table, machine):
            yield fault
    for ports in (program.signature.inputs, program.signature.outputs):
        for port in ports:
            if fault := port_fault(port, machine):
                yield fault
        if len({port.name for port in ports}) < len(ports):
            yield "two inputs or two outputs have one name"
    inputs, outputs = program.signature.inputs, program.signature.outputs
    if any(port.verdict for port in inputs) or any(port.untrusted for port in outputs):
        yield "only an input can be `untrusted`, and only an output a `verdict`"
    if any(port.untrusted for port in inputs) and not any(port.verdict for port in outputs):
        yield "a program with an `untrusted` input needs an output that is a `verdict`"


def _code_faults(code: Code, level: Level, room: int) -> Iterator[str]:
    if len(code.words) > room:
        yield f"there are {len(code.words)} {level.name} words, and the machine holds {room}"
    if any(word >> level.bits for word in code.words):
        yield f"a word does not fit {level.bits} bits"
    if len(code.annotations) not in (0, len(code.words)):
        yield f"there are {len(code.annotations)} annotations for {len(code.words)} words"
    labels: list[str] = []
    bindings: list[Binding] = []
    for annotation in code.annotations:
        labels += annotation.labels
        bindings += annotation.bindings
        if annotation.stop and len(annotation.stop.slots) != len(annotation.bindings):
            yield "a stop of the debug table does not have a slot for each of its bindings"
        if annotation.stop and not annotation.origin:
            yield "a stop of the debug table belongs to no function"
    if len(set(labels)) < len(labels):
        yield "two words have one label"
    for type_ in dict.fromkeys(binding.type for binding in bindings):
        if fault := type_fault(type_):
            yield fault
    for binding in bindings:
        if binding.first < 0 or binding.first + len(binding.words) > size_of(binding.type):
            yield f"the debug table gives `{binding.name}` words outside its type"
