"""A program as C sees it: its types, and the prototypes of its functions. Nothing here knows of the driver."""

import hashlib
import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Literal

from pairc.isa import (
    BYTES,
    DEFAULT_MACHINE,
    LITTLE_ENDIAN_BYTES,
    AnyDescription,
    ArrayType,
    BoolType,
    Diagnostic,
    ExtensionType,
    FieldType,
    PaircError,
    ParallelMachine,
    PointType,
    Port,
    RecordType,
    Signature,
    Type,
    WordKind,
    WordType,
    machine_of,
    microcoded,
    read_description,
    size_of,
    word_kinds,
)

DRIVER_NAMES = frozenset({"status", "ready", "cancel"})

# The keywords of C23, C++23 and GNU C, and the object-like macros of their libraries that are not in capitals.
RESERVED = re.compile(
    r"""alignas|alignof|and|and_eq|asm|auto|bitand|bitor|bool|break|case|catch|char|class|co_await|co_return|co_yield
    |compl|complex|concept|const|const_cast|consteval|constexpr|constinit|continue|decltype|default|delete|do|double
    |dynamic_cast|else|enum|errno|explicit|export|extern|false|float|for|friend|goto|i386|if|imaginary|inline|int|linux
    |long|math_errhandling|mutable|namespace|new|noexcept|noreturn|not|not_eq|nullptr|operator|or|or_eq|private
    |protected|public|register|reinterpret_cast|requires|restrict|return|short|signed|sizeof|static|static_assert
    |static_cast|stderr|stdin|stdout|struct|switch|template|this|thread_local|throw|true|try|typedef|typeid|typename
    |typeof|typeof_unqual|union|unix|unsigned|using|virtual|void|volatile|while|xor|xor_eq
    |I|L_tmpnam|(PRI|SCN)\w+|\w+_t|pairc\w*|[A-Z][A-Z0-9]*[A-Z_][A-Z0-9_]*""",
    re.VERBOSE,
)

Role = Literal["call", "start", "next", "finish", "offer", "poll"]

# Release 0.1 had no such functions, so a program or a type may have the name of one. It keeps that name.
YIELDING: tuple[Role, ...] = ("offer", "poll")
# `_offer` has a bit of a word for each stream, and one for itself.
MAX_OFFERED_STREAMS = 31


@dataclass(frozen=True)
class Parameter:
    """`position` counts the signature's inputs, then its outputs."""

    name: str
    declaration: str
    port: Port
    position: int


@dataclass(frozen=True)
class Function:
    """`call` does all of a run. `start` is named `_begin` in a program with a `T[]`, which has `next` and no `call`.

    `offer` and `poll` are the steps of `next` and `finish` that never wait.
    """

    role: Role
    name: str
    parameters: tuple[Parameter, ...]

    @property
    def prototype(self) -> str:
        declarations = [each.declaration for each in self.parameters]
        if self.role == "offer":
            declarations.insert(0, "uint32_t *progress")
        return f"pairc_status {self.name}({', '.join(declarations) or 'void'})"


class CInterface:
    """`declarations` is C text: `pairc_status` and the types that `functions` take. Any number can be put together."""

    def __init__(self, name: str, signature: Signature, description: AnyDescription) -> None:
        self.name = _identifier(name)
        machine, default = machine_of(description), microcoded(read_description(DEFAULT_MACHINE), "")
        # In a ternary field, no word crosses the bus as a plain number.
        self._has_planes = machine.stored_bits > machine.word_bits
        if isinstance(machine, ParallelMachine):
            self._word_bytes = -(-machine.stored_bits // 8)
            standard = (machine.moduli, machine.word_bits) == (default.moduli, default.word_bits)
        else:
            self._word_bytes = machine.word_bits // 8
            standard = machine.description.moduli == default.description.moduli
        # A machine that loads its moduli serves many curves, so its name would not tell their types apart.
        owner = self.name if machine.loadable else _identifier(machine.name)
        self._library_prefix = "pairc_" if standard else f"pairc_{owner}_"
        if self.name in DRIVER_NAMES or self.name in map(_stem, _shared_types()):
            message = f"a program cannot be named `{name}`: the C header already has a `pairc_{self.name}`"
            raise PaircError(Diagnostic(message, hint="rename the program"))
        suffixes = ("", "_start", "_begin", "_next", "_finish")
        self._taken = {f"pairc_{self.name}{suffix}" for suffix in suffixes}
        self._types: dict[object, tuple[str, str]] = {}
        self._definitions = [c_text("status.h")]
        self.functions = self._functions(signature)
        self.declarations = "\n".join([_claim_functions(self.functions), *self._definitions])

    def bytes_of(self, kind: WordKind) -> int:
        """The size of one word on the host, where it has no padding around it."""
        if isinstance(kind, FieldType) and not kind.polynomial:
            return -(-kind.modulus.bit_length() // 8)
        if isinstance(kind, WordType) and kind.name in (BYTES, LITTLE_ENDIAN_BYTES) and not self._has_planes:
            return -(-(kind.limit - 1).bit_length() // 8)
        return 1 if isinstance(kind, BoolType) else self._word_bytes

    def _functions(self, signature: Signature) -> tuple[Function, ...]:
        names: set[str] = set()
        parameters = []
        for position, port in enumerate((*signature.inputs, *signature.outputs)):
            if not port.random and not port.verdict:
                is_input = position < len(signature.inputs)
                # The prefix keeps a name clear of every keyword and macro.
                name = _unique(("in_" if is_input else "out_") + _identifier(port.name), names)
                parameters.append(Parameter(name, "const " * is_input + self._pointer(port, name), port, position))

        def roles(parameter: Parameter) -> tuple[Role, ...]:
            if parameter.port.address is not None:
                return ("call", "start" if parameter.position < len(signature.inputs) else "finish")
            if parameter.port.length is None:
                return ("next", "offer")
            return ("call", "next", "finish", "offer", "poll")

        suffixes: dict[Role, str] = {"start": "_start", "finish": "_finish", "call": "", "poll": "_poll"}
        if streams := sum(map(is_stream, (*signature.inputs, *signature.outputs))):
            suffixes = {"start": "_begin", "next": "_next", "finish": "_finish", "offer": "_offer", "poll": "_poll"}
            if streams > MAX_OFFERED_STREAMS:
                del suffixes["offer"]
        functions = []
        for role, suffix in suffixes.items():
            name = f"pairc_{self.name}{suffix}"
            if role in YIELDING:
                name = _unique(name, self._taken)
            functions.append(Function(role, name, tuple(each for each in parameters if role in roles(each))))
        return tuple(functions)

    def _pointer(self, port: Port, name: str) -> str:
        type_ = port.type if port.address is not None or port.length is None else ArrayType(port.type, port.length)
        if not size_of(type_):
            return f"void *{name}"
        return self._declare(type_, name if isinstance(type_, ArrayType) else f"*{name}")[0]

    def _declare(self, type_: Type, name: str) -> tuple[str, str]:
        """A declaration of `name`, and the same by the structure's tag, which is alike in all headers."""
        if isinstance(type_, ArrayType):
            return self._declare(type_.element, f"{name}[{type_.length}]")
        if isinstance(type_, BoolType):
            return f"bool {name}", f"bool {name}"
        key = (type_.name, self.bytes_of(type_)) if isinstance(type_, WordKind) else type_
        if key not in self._types:
            self._types[key] = self._define(type_)
        typedef, tag = self._types[key]
        return f"{typedef} {name}", f"{tag} {name}"

    def _define(self, type_: Type) -> tuple[str, str]:
        if isinstance(type_, WordKind) or (isinstance(type_, RecordType) and type_.is_bytes):
            members = [(f"uint8_t bytes[{sum(map(self.bytes_of, word_kinds(type_)))}]",) * 2]
        else:
            names: set[str] = set()
            members = [self._declare(part, _member(name, names)) for name, part in _members(type_) if size_of(part)]
        spelling = _with_hex_arguments(type_.name)
        stem = _stem(spelling)
        typedef = self._library_prefix + stem
        if type_.name not in _shared_types() or typedef in self._taken:
            typedef = f"pairc_{self.name}_{stem}"
        typedef = _unique(typedef, self._taken)
        # Programs that share a user's type each have a name for it, and the digest makes them one type all the same.
        digest = hashlib.sha256(repr([spelling, [tagged for _, tagged in members]]).encode()).hexdigest()[:8]
        tag = f"pairc1_{stem}_{digest}"
        body = " ".join(f"{member};" for member, _ in members)
        self._definitions.append(
            _once(tag, f"struct {tag} {{ {body} }};")
            + _once(f"{typedef}_{digest}", f"{_claim(typedef)}\ntypedef struct {tag} {typedef};")
        )
        return typedef, tag


def is_stream(port: Port) -> bool:
    """Whether the port is a `T[]`."""
    return port.address is None and port.length is None and not port.verdict


def name_clash(name: str) -> str:
    """What the C compiler says when two headers in one file give this name to different things."""
    advice = "Rename one of the programs, in ASCII letters, or include their headers in separate C files"
    return f'#error "an earlier header has given the name {name} to something else. {advice}."'


def alias(name: str, function: str) -> str:
    """Give a function a public name, unless a program or a type has it. One that comes later takes it away."""
    program = f"PAIRC1_PROGRAM_{name.removeprefix('pairc_')}"
    return f"#if !defined(PAIRC2_TAKEN_{name}) && !defined({program})\n#define {name} {function}\n#endif"


def c_text(name: str) -> str:
    return (files(__package__) / "c" / name).read_text(encoding="utf-8")


@cache
def _shared_types() -> frozenset[str]:
    lines = c_text("shared_types.txt").splitlines()
    return frozenset(name for line in lines if not line.startswith("#") for name in line.split())


def _members(type_: Type) -> list[tuple[str, Type]]:
    match type_:
        case ExtensionType():
            return [(f"c{power}", type_.base) for power in range(type_.degree)]
        case PointType():
            return [(name, type_.coordinate) for name in "xyz"[: type_.coordinates]]
    assert isinstance(type_, RecordType)
    return list(type_.fields)


def _member(name: str, taken: set[str]) -> str:
    name = _identifier(name)
    if not name[:1].isalpha():
        name = f"member{name}"
    return _unique(f"{name}_" if RESERVED.fullmatch(name) else name, taken)


def _identifier(name: str) -> str:
    return re.sub(r"\W+", "_", re.sub(r"\W+$", "", name), flags=re.ASCII)


def _with_hex_arguments(type_name: str) -> str:
    """`Row<12>` becomes `Row<[0xc]>`, from which release 0.1 made its names in C."""
    return re.sub(r"(?<=[< ])-?\d+(?=[,>])", lambda number: f"[{int(number[0]):#x}]", type_name)


def _stem(type_name: str) -> str:
    """`VerifyingKey` becomes `verifying_key`."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", _identifier(type_name)).lower()


def _unique(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name


def _claim(name: str) -> str:
    """A program is compiled alone, so only the C compiler can see that `sign` and `sign_finish` want the same name."""
    claim = f"#ifdef PAIRC2_TAKEN_{name}\n{name_clash(name)}\n#endif\n#define PAIRC2_TAKEN_{name}"
    return f"{claim}\n#undef {name}" if name.endswith(YIELDING) else claim


def _claim_functions(functions: tuple[Function, ...]) -> str:
    """C++ tells functions of one name apart by their parameters."""
    claims = "\n".join(_claim(function.name) for function in functions if function.role not in YIELDING)
    freed = [f"#undef {each.name}\n" for each in functions if each.role == "call" and each.name.endswith(YIELDING)]
    return f"#ifndef __cplusplus\n{claims}\n#endif\n{''.join(freed)}"


def _once(key: str, text: str) -> str:
    return f"#ifndef PAIRC1_HAS_{key}\n#define PAIRC1_HAS_{key}\n{text}\n#endif\n"
