"""The C header: a program's image as tables, the driver that reads them, and typed functions around both."""

import hashlib
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import accumulate, groupby, pairwise
from string import Template
from typing import cast

import msgspec

from pairc.isa import (
    AnyDescription,
    AnyMachine,
    BoolType,
    EncodingError,
    Image,
    Machine,
    PaircError,
    ParallelMachine,
    PolynomialField,
    Port,
    Rom,
    RomLoad,
    Signature,
    Table,
    WordKind,
    byte_order,
    core_identity,
    machine_of,
    micro,
    size_of,
    wired_identity,
    word_kinds,
    word_limit,
)
from pairc.isa.machine.microcoded import to_limbs
from pairc.isa.registers import (
    DIGEST_LIMBS,
    LOADING_COMMANDS,
    REGISTER_PAGE,
    REGISTERS,
    WORD_LIMBS,
    Command,
    Launcher,
    State,
)

from .c_interface import YIELDING, CInterface, Function, alias, c_text, is_stream, name_clash

LIMB_BITS = 32

SUMMARIES = {
    "call": "Run the program, sleeping while it computes. Outputs may alias inputs.",
    "start": "Start the program, and return while it computes.",
    "next": "Move one element of each stream. A null input has no more elements.",
    "finish": "Sleep until the program halts, read its outputs, and wipe the coprocessor.",
    "offer": "`_next` with no wait: repeat it while it gives PAIRC_PENDING. `*progress` is 0 before and after.",
    "poll": "Answer at most one request, and end the streams. It gives PAIRC_PENDING until `_finish` will not wait.",
}
SOFTWARE_SUMMARIES = SUMMARIES | {
    "call": "Run the program. Outputs may alias inputs.",
    "start": "Take the inputs. The work is done in the calls that follow.",
    "finish": "Compute the outputs, and wipe the working memory.",
    "offer": "The same as `_next`.",
    "poll": "End the streams. It never gives PAIRC_PENDING, since `_finish` does the computing.",
}
# The prefixes of the two drivers' functions.
HARDWARE, SOFTWARE = "pairc2", "pairc2_software"

OWN_CANCEL = """/* An earlier header of release 0.1 has defined `pairc_cancel` for its own driver. */
#if !defined(PAIRC2_CAME_FIRST) && !defined(pairc_cancel)
#define pairc_cancel pairc2_cancel
#endif"""
NEEDS_RANDOM = """#ifndef PAIRC_RANDOM
#error "this program draws random bits, and the board has no source of them. Define PAIRC_RANDOM in the port."
#endif"""


def c_header(image: Image) -> str:
    """`NAME.h`: self-contained C99 and C++, which may be included beside any other program's."""
    machine = machine_of(image.machine)
    interface = CInterface(image.program.name, image.program.signature, machine.description)
    loading = _loading(machine, image)
    ports = (*image.program.signature.inputs, *image.program.signature.outputs)
    together = _ends_streams_together(image)
    return _header(
        f"The program {interface.name} for a pairing coprocessor, with its driver",
        interface,
        _driver(with_random=_draws(ports)),
        c_text("polynomials.h") if _draws(ports) and _polynomial_field(machine) else "",
        NEEDS_RANDOM * _draws(ports),
        OWN_CANCEL,
        _mixed_moves(ports, HARDWARE),
        loading.text,
        _tables(image, machine, interface, loading),
        *(
            _definition(each, interface.name, ports, HARDWARE, SUMMARIES, together, loading.launch)
            for each in interface.functions
        ),
    )


def c_software_header(
    name: str, signature: Signature, machine: AnyDescription, symbol: str, word_limbs: int, workspace_limbs: int
) -> str:
    """`NAME.h` with the same types and functions, around the function `symbol` of an object file."""
    interface, ports, tables = CInterface(name, signature, machine), (*signature.inputs, *signature.outputs), _Tables()
    field = _polynomial_field(machine_of(machine))
    mover = f"{SOFTWARE}_{field.kind}{field.degree}" if field else SOFTWARE
    described = _ports(signature, interface, tables, mover, field=field)
    members = [symbol, described, len(signature.inputs), len(signature.outputs)]
    return _header(
        f"The program {interface.name} as software for RV32IM, to be linked with its object file",
        interface,
        _driver(with_random=_draws(ports)),
        NEEDS_RANDOM * _draws(ports),
        c_text("software.h") + c_text("software_random.h") * _draws(ports),
        c_text("polynomials.h") if _draws(ports) and field else "",
        _polynomial_moves(field, mover) if field else "",
        _mixed_moves(ports, mover),
        f'#ifdef __cplusplus\nextern "C"\n#endif\nvoid {symbol}(volatile uint32_t *frame, uint32_t part);',
        _program(
            interface.name,
            "pairc1_software_program",
            tables,
            [*members, word_limbs, workspace_limbs],
        ),
        *(_definition(each, interface.name, ports, SOFTWARE, SOFTWARE_SUMMARIES) for each in interface.functions),
    )


def c_driver() -> str:
    """The register map and the whole driver, with no program."""
    return f"{c_text('status.h')}\n{_driver(with_random=True)}"


def _header(title: str, interface: CInterface, *parts: str) -> str:
    """The guard has a digest beside it, to tell a second inclusion from another program with the same name in C."""
    body = "\n\n".join(section.strip() for section in (interface.declarations, *parts) if section)
    guard, identity = f"PAIRC1_PROGRAM_{interface.name}", f"PAIRC2_PROGRAM_{interface.name}"
    digest = hashlib.sha256(body.encode()).hexdigest()[:8]
    synopsis = "".join(f" * {function.prototype};\n" for function in interface.functions)
    sections = [
        f"/* {title}. Written by pairc.\n *\n{synopsis} */",
        f"#ifndef {guard}\n#define {guard}\n#define {identity}_{digest}",
        body,
        f"#elif !defined({identity}_{digest})\n{name_clash(f'pairc_{interface.name}')}\n#endif",
    ]
    return "\n\n".join(sections) + "\n"


def _draws(ports: Iterable[Port]) -> bool:
    return any(port.random or port.shares > 1 for port in ports)


def _is_mixed(port: Port) -> bool:
    """Whether the host has to turn the bytes of some of its words around."""
    return not _draws([port]) and any(byte_order(kind) == "little" for kind in word_kinds(port.type))


def _mixed_moves(ports: Iterable[Port], driver: str) -> str:
    return c_text("little_endian.h").replace("@", driver) if any(map(_is_mixed, ports)) else ""


def _polynomial_moves(field: PolynomialField, mover: str) -> str:
    limbs = -(-field.degree * (field.characteristic - 1) // LIMB_BITS)
    template = Template(c_text("software_polynomials.h").replace("@", mover))
    return template.substitute(p=field.characteristic, m=field.degree, limbs=limbs)


def _driver(with_random: bool) -> str:
    lines = [
        c_text("port.h"),
        "#ifndef PAIRC1_REGISTERS",
        "#define PAIRC1_REGISTERS",
        "#ifndef PAIRC_BASE",
        f"#define PAIRC_BASE {REGISTER_PAGE.start:#x}u",
        "#endif",
        "#define PAIRC1_AT(offset) ((volatile uint32_t *)((uintptr_t)(PAIRC_BASE) + (offset)))",
        *_register_macros(for_loading=False),
        *(f"#define PAIRC_STATE_{each.name} {each.value}u" for each in State),
        "#endif\n",
        c_text("tables.h"),
        c_text("waiting.h"),
        c_text("driver.h"),
    ]
    return "\n".join([*lines, c_text("random.h")] if with_random else lines)


def _register_macros(for_loading: bool) -> Iterator[str]:
    for register in REGISTERS:
        if register.if_loadable == for_loading:
            place = f"{'*' * (register.count == 1)}PAIRC1_AT({register.offset:#05x})"
            yield f"#define PAIRC_{register.unit.upper()}_{register.name.upper()} ({place})"
    for command in Command:
        if (command in LOADING_COMMANDS) == for_loading:
            yield f"#define PAIRC_COMMAND_{command.name} {command.value}u"


@dataclass(frozen=True)
class _Loading:
    """How a program reaches its kind of machine. The register `rom` must hold `identity`, unless that is 0.

    `text` is the C that this adds to the driver, and `launch` follows the names `_run` and `_start` in a call of it.
    `rom` names the ROM, if the driver loads that.
    """

    identity: int
    overlays: list[list[int]]
    data: dict[int, int]
    text: str = ""
    launch: str = "("
    rom: str = ""


def _loading(machine: AnyMachine, image: Image) -> _Loading:
    if isinstance(machine, ParallelMachine):
        return _scheduled_loading(machine, image)
    program, rom = image.program, image.rom
    overlays = []
    for code in program.overlays:
        overlays.append([limb for word in code.words for limb in to_limbs(word, machine.instruction.bits)])
    if not machine.loadable:
        return _Loading(rom.identity if rom.code.words or rom.constants else 0, overlays, program.data)
    name = _rom_name(RomLoad.of(machine, rom))
    return _Loading(
        core_identity(machine), overlays, program.data, _loadable_rom(machine, rom), f"_on({name}(), ", name
    )


def _scheduled_loading(machine: ParallelMachine, image: Image) -> _Loading:
    if machine.stored_bits > (most := WORD_LIMBS * LIMB_BITS):
        raise PaircError(f"an element takes {machine.stored_bits:,} bits, and the register `word` holds {most:,}")
    name, bits = Launcher.of(machine.name, machine.identity).symbol, machine.instruction.bits
    prototype = f"pairc_status {name}(const pairc1_program *program, const uintptr_t *values, bool staying)"
    body = [f"return pairc2_launch_packed(program, values, staying, {bits});"]
    text = c_text("scheduled.h") + "\n" + _shared_function(name, prototype, body)
    data = {place: machine.to_stored(value) for place, value in image.program.data.items()}
    code = [wired_identity(machine, image.program), *_packed(image.program.overlays[0].words, bits)]
    return _Loading(machine.identity, [code], data, text, f"_by({name}, ")


def _packed(words: Sequence[int], bits: int) -> list[int]:
    """The form that `pairc2_load_packed` reads."""
    top_bits = (bits - 1) % LIMB_BITS + 1
    packed, tops_at = [len(words)], 0
    for number, word in enumerate(words):
        *lower, top = to_limbs(word, bits)
        position = number % (LIMB_BITS // top_bits)
        if position == 0:
            tops_at = len(packed)
            packed.append(0)
        packed[tops_at] |= top << position * top_bits
        packed += lower
    return packed


def _rom_name(load: RomLoad) -> str:
    return f"pairc2_rom_{load.digest:032x}"


def _loadable_rom(machine: Machine, rom: Rom) -> str:
    """The loader, and a function that gives the ROM. It is weak, so that programs with the same ROM share one copy."""
    load, tables = RomLoad.of(machine, rom), _Tables()
    microcode = [limb for word in load.microcode for limb in to_limbs(word, machine.microcode.bits)]
    words = [*_limbs(load.digest, DIGEST_LIMBS), len(microcode), *microcode]
    for part in (load.constants, load.moduli):
        words.append(len(part))
        for word in part:
            limbs = to_limbs(word, word.bit_length())
            words += [len(limbs), *limbs]
    array, name = tables.words("rom", words), _rom_name(load)
    function = _shared_function(name, f"const uint32_t *{name}(void)", [*tables.definitions, f"return {array};"])
    lines = ["#ifndef PAIRC2_ROM", *_register_macros(for_loading=True), "#endif\n", c_text("rom.h")]
    return "\n".join([*lines, function])


def _shared_function(name: str, prototype: str, statements: list[str]) -> str:
    """One that several headers may bring, and of which the linker keeps one copy."""
    function = _function(prototype, statements, "PAIRC2_FUNCTION")
    return f"#ifndef PAIRC2_HAS_{name}\n#define PAIRC2_HAS_{name}\nPAIRC2_BEGIN\n{function}\nPAIRC2_END\n#endif"


def _tables(image: Image, machine: AnyMachine, interface: CInterface, loading: _Loading) -> str:
    program, signature, overlays = image.program, image.program.signature, loading.overlays
    data = []
    for place, value in sorted(loading.data.items()):
        count = -(-value.bit_length() // LIMB_BITS)
        data += [place << 8 | count, *_limbs(value, count)]

    tables = _Tables()
    contents = [program.name, signature, overlays, data, *program.tables]
    digest = hashlib.sha256(msgspec.json.encode(contents) + loading.rom.encode()).digest()
    last_ports = [_port_of_tables(program.tables, tables)] if program.tables else []
    members = [
        f"{loading.identity:#010x}u",
        # The top bits keep every overlay's tag from 0, which says that nothing is resident.
        f"{1 << 31 | int.from_bytes(digest[:4]) >> 2:#010x}u",
        tables.words("code", (limb for overlay in overlays for limb in overlay)),
        tables.words("starts", accumulate(map(len, overlays), initial=0)),
        tables.words("data", data),
        _ports(signature, interface, tables, HARDWARE, last_ports, _polynomial_field(machine)),
        *map(str, (len(overlays), len(program.data), len(signature.inputs), len(signature.outputs) + len(last_ports))),
    ]
    return _program(interface.name, "pairc1_program", tables, members)


class _Tables:
    """Constant arrays, each defined once."""

    def __init__(self) -> None:
        self.definitions: list[str] = []
        self._names: dict[tuple[str, str], str] = {}

    def add(self, type_: str, stem: str, rows: str) -> str:
        """The array's name, or a null pointer if it is empty."""
        if not rows:
            return "0"
        if (type_, rows) not in self._names:
            name = self._names[type_, rows] = f"{stem}_{len(self._names)}"
            self.definitions.append(f"static const {type_} {name}[] = {{\n{textwrap.indent(rows, '    ')}\n}};")
        return self._names[type_, rows]

    def words(self, stem: str, words: Iterable[int]) -> str:
        return self.add("uint32_t", stem, textwrap.fill(" ".join(f"{word:#010x}," for word in words), 96))


def _program(name: str, type_: str, tables: _Tables, members: Iterable[object]) -> str:
    """A function that holds the tables, so that they have no names outside it and vanish if it is not called."""
    program = f"static const {type_} program = {{\n    {', '.join(map(str, members))}\n}};"
    body = [*tables.definitions, program, "return &program;"]
    return _function(f"const {type_} *pairc1_program_{name}(void)", body)


def _polynomial_field(machine: AnyMachine) -> PolynomialField | None:
    return machine.field_types[0].arithmetic if isinstance(machine, ParallelMachine) else None


def _ports(
    signature: Signature,
    interface: CInterface,
    tables: _Tables,
    driver: str,
    last_rows: Sequence[str] = (),
    field: PolynomialField | None = None,
) -> str:
    """`driver` is the prefix of the C functions that move words. `field` is the machine's, if binary or ternary."""
    rows = [_port(port, "write", interface, tables, driver, field) for port in signature.inputs]
    rows += [_port(port, "read", interface, tables, driver, field) for port in signature.outputs]
    return tables.add("pairc1_port", "ports", "\n".join(f"{row}," for row in (*rows, *last_rows)))


def _port_of_tables(paged: Sequence[Table], tables: _Tables) -> str:
    """The form of `pairc1_program` is fixed, so the program's tables hang on one more output."""
    rows = []
    for table in paged:
        words = [word for entry in table.entries for word in entry]
        count = max(1, -(-max(words).bit_length() // LIMB_BITS))
        limbs = tables.words("entries", (limb for word in words for limb in _limbs(word, count)))
        index = "PAIRC2_NO_INDEX" if table.index is None else table.index
        rows.append(f"{{{limbs}, {len(table.entries)}, {len(table.entries[0])}, {count}, {index}}},")
    name = tables.add("pairc2_table", "tables", "\n".join(rows))
    return f"{{0, (const pairc1_run *)(const void *){name}, {len(paged)}, 0, 0, 0, PAIRC2_TABLES, 0}}"


def _port(
    port: Port, plain_move: str, interface: CInterface, tables: _Tables, driver: str, field: PolynomialField | None
) -> str:
    move = "draw" if port.random else "split" if port.shares > 1 and plain_move == "write" else plain_move
    if field and move != plain_move:
        move += "_polynomial"
    runs, total = [], 0
    for kind, words in groupby(word_kinds(port.type)):
        count, size = sum(1 for _ in words), interface.bytes_of(kind)
        is_marked = move != plain_move or byte_order(kind) == "little"
        largest = _range_of_words(kind, size, field if move != plain_move else None) if is_marked else []
        runs.append(f"{{{count}, {size}, {tables.words('largest', largest)}}},")
        total += count * size
    table = tables.add("pairc1_run", "runs", "\n".join([*runs, "{0, 0, 0},"]))
    if _is_mixed(port):
        move += "_mixed"
    numbers = f"{port.length or 0}, {total}, {port.address or 0}, {size_of(port.type)}"
    return f"{{{driver}_{move}, {table}, {numbers}, {_flow(port)}, {port.shares}}}"


def _range_of_words(kind: WordKind, size: int, field: PolynomialField | None) -> list[int]:
    """A run's `largest`, for words of so many bytes."""
    if field is None or isinstance(kind, BoolType):
        return _limbs(word_limit(kind) - 1, -(-size // 4))
    if word_limit(kind) != field.order:
        raise PaircError(f"in a {field.kind} field, the driver draws only Bools and whole elements")
    return [field.characteristic, field.degree]


def _flow(port: Port) -> str:
    if port.address is not None:
        return "PAIRC1_IN_MEMORY"
    if port.verdict:
        return "PAIRC2_VERDICT"
    if is_stream(port):
        return "PAIRC1_STREAM"
    return "PAIRC2_ARRAY_TWICE" if port.passes == 2 else "PAIRC1_ARRAY"


def _ends_streams_together(image: Image) -> bool:
    """Whether the program takes some stream's element without asking if there was one, as a compiled loop does.

    It relies on the streams' being equally long, so the end of one must be the end of all.
    """
    machine, inputs = machine_of(image.machine), image.program.signature.inputs
    for code in image.program.overlays:
        for word, following in pairwise(code.words):
            with suppress(EncodingError, IndexError):
                requests = [each for each in machine.expand(word).operations if isinstance(each, micro.CallHost)]
                takes = any(each.kind == "receive" and is_stream(inputs[cast(int, each.n)]) for each in requests)
                asks = any(micro.Register.FLAG in each.reads for each in machine.expand(following).operations)
                if takes and not asks:
                    return True
    return False


def _definition(
    function: Function,
    name: str,
    ports: tuple[Port, ...],
    driver: str,
    summaries: dict[str, str],
    ends_together: bool = False,
    launch: str = "(",
) -> str:
    is_round = function.role in ("next", "offer")
    values = [
        "PAIRC1_DRAWN" if port.random and (is_round or not is_stream(port)) else "PAIRC1_ABSENT" for port in ports
    ]
    for parameter in function.parameters:
        values[parameter.position] = f"(uintptr_t){parameter.name}"
    # Assignments, because a compiler may turn an initialiser into a call of memset.
    body = [f"uintptr_t values[{len(values) or 1}];"]
    body += [f"values[{position}] = {value};" for position, value in enumerate(values or ["PAIRC1_ABSENT"])]
    streams = [each for each in function.parameters if each.declaration.startswith("const ") and is_stream(each.port)]
    if ends_together and len(streams) > 1:
        ended = " || ".join(f"!{each.name}" for each in streams)
        body += [f"if ({ended})", f"    {''.join(f'values[{each.position}] = ' for each in streams)}PAIRC1_ABSENT;"]
    arguments = f"pairc1_program_{name}(), values"
    calls = {
        "call": f"{driver}_run{launch}{arguments})",
        "start": f"{driver}_start{launch}{arguments})",
        "next": f"{driver}_serve({arguments}, false)",
        "finish": f"{driver}_serve({arguments}, true)",
        "offer": f"{driver}_offer({arguments}, progress)",
        "poll": f"{driver}_poll({arguments})",
    }
    body.append(f"return {calls[function.role]};")
    summary = f"/* {summaries[function.role]} */"
    if function.role not in YIELDING:
        return f"{summary}\n{_function(function.prototype, body)}"
    private = replace(function, name=f"pairc2_{function.role}_of_{name}")
    return f"{summary}\n{_function(private.prototype, body)}\n{alias(function.name, private.name)}"


def _function(prototype: str, statements: list[str], storage: str = "static inline") -> str:
    body = textwrap.indent("\n".join(statements), "    ")
    return f"{storage} {prototype}\n{{\n{body}\n}}"


def _limbs(value: int, count: int) -> list[int]:
    return to_limbs(value, count * LIMB_BITS)
