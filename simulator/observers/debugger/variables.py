"""Source variables: which a frame can see, their parts, and their values as users write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from math import gcd

from msgspec.structs import replace

from pairc.isa import (
    INT_TYPE,
    ArrayType,
    Diagnostic,
    ExtensionType,
    FieldType,
    Origin,
    PaircError,
    PointType,
    RecordType,
    Type,
    decode_value,
    did_you_mean,
    parts,
    size_of,
    word_kinds,
)

from ...engines.events import UNWRITTEN
from ...symbols import Symbols, is_named
from .history import History, Moment
from .scopes import BoundValue, Scope, Shown

OPTIMISED_AWAY = "<optimised away>"
# A function's name may be that of an operator or an overload, as are `Fp2.mul` and `double<Point<Fp, 4>>`.
_PATH = re.compile(r"(?:([\w.]+(?:<.*>[\w.]*)?)::)?([^\W\d]\w*)((?:\s*\.\s*\w+|\s*\[\s*\d{1,9}\s*\])*)")


@dataclass(frozen=True)
class VariablePath:
    """A variable, or the part of it that `path` selects."""

    function: str | None
    variable: str
    path: tuple[str, ...]

    @staticmethod
    def match(text: str) -> "VariablePath | None":
        match = _PATH.fullmatch(text)
        return match and VariablePath(match[1], match[2], tuple(re.findall(r"\w+", match[3])))

    @staticmethod
    def parse(text: str) -> "VariablePath":
        reference = VariablePath.match(text)
        if not reference:
            hint = "write a variable such as `f`, `t.x`, `ks[2]` or `miller_loop::f`, or a word such as `m2[3]`"
            raise PaircError(Diagnostic(f"`{text}` is not a variable or a word", hint=hint))
        return reference


def _scope_of(symbols: Symbols, moment: Moment, depth: int) -> tuple[Scope, Origin]:
    """The real call that a frame lies in, counted from the outermost; and the frames of that call down to it."""
    for position, scope in zip(moment.positions, moment.scopes, strict=False):
        frames = symbols.frames(moment.overlay, position)
        if depth < len(frames):
            return scope, frames[: depth + 1]
        depth -= len(frames)
    return Scope(), frames


def shown_in(symbols: Symbols, moment: Moment, depth: int) -> Shown | None:
    scope, frames = _scope_of(symbols, moment, depth)
    return scope.shown_in(frames)


def visible(symbols: Symbols, moment: Moment, depth: int) -> dict[str, BoundValue]:
    """The variables in one frame's scope or, in code without stops, all that have been bound there so far."""
    scope, frames = _scope_of(symbols, moment, depth)
    if shown := scope.shown_in(frames):
        return shown.variables
    own = (frames[-1].function, frames[:-1])
    return {name.variable: value for name, value in scope.values.items() if (name.function, name.site) == own}


def latest(moment: Moment, function: str, variable: str) -> BoundValue | None:
    values = []
    for scope in moment.scopes:
        for name, value in scope.values.items():
            if name.variable == variable and is_named(name.function, function):
                values.append(value)
    return max(values, key=lambda value: value.step, default=None)


def declared(symbols: Symbols, function: str) -> dict[str, Type]:
    """The variables of a function that some word of the program binds."""
    types = {}
    for owner, own in symbols.variables.items():
        if is_named(owner, function):
            types.update(own)
    return types


def ports(history: History) -> dict[str, tuple[Type, list[int | None]]]:
    """The inputs as they were given and, after `halt`, the outputs: in ordinary form, as the host sees them."""
    signature = history.host.program.signature
    groups = [(signature.inputs, history.initial_data)]
    if history.now.halted:
        groups.append((signature.outputs, history.memories[history.host.machine.data]))
    values = {}
    for group, memory in groups:
        for port in group:
            if port.address is None:
                continue
            type_ = port.type if port.shares == 1 else ArrayType(port.type, port.shares)
            stored = memory[port.address : port.address + port.words]
            values[port.name] = type_, [None if word is UNWRITTEN else word for word in stored]
    return values


def out_of_montgomery(value: BoundValue, radix: int) -> list[int | None]:
    words = []
    for kind, word in zip(word_kinds(value.type), value.words, strict=True):
        if word and isinstance(kind, FieldType):
            word = word * pow(radix, -1, kind.modulus) % kind.modulus
        words.append(word)
    return words


def select(type_: Type, words: list[int | None], path: tuple[str, ...]) -> tuple[Type, list[int | None]]:
    for selector in path:
        members = _members(type_, words)
        key = f"c{selector}" if isinstance(type_, ExtensionType) and selector.isdigit() else selector
        if key not in members:
            names = list(members)
            known = ", ".join(names) if len(names) <= 8 else f"{names[0]} to {names[-1]}"
            hint = did_you_mean(selector, names) or (f"it has {known}" if names else None)
            raise PaircError(Diagnostic(f"{type_.name} has no part `{selector}`", hint=hint))
        type_, words = members[key]
    return type_, words


def _members(type_: Type, words: list[int | None]) -> dict[str, tuple[Type, list[int | None]]]:
    members: dict[str, tuple[Type, list[int | None]]] = {}
    start = 0
    for part, times in parts(type_):
        for _ in range(times):
            members[_member_name(type_, len(members))] = part, words[start : start + size_of(part)]
            start += size_of(part)
    return members


def _member_name(type_: Type, number: int) -> str:
    match type_:
        case RecordType():
            return type_.fields[number][0]
        case PointType() if number < 4:
            return "xyzt"[number]
        case ExtensionType():
            return f"c{number}"
    return str(number)


def as_json(type_: Type, words: list[int | None]) -> object:
    """The notation of outputs, with a mark for any word that the machine does not have."""
    known = [word for word in words if word is not None]
    if words and not known:
        return OPTIMISED_AWAY
    if type_ == INT_TYPE:
        return hex(known[0])
    if len(known) == len(words) and not isinstance(type_, ArrayType | RecordType):
        if not isinstance(type_, PointType) or type_.coordinates == 2:
            return decode_value(type_, known)
        if (affine := _affine(type_, known)) is not None:
            return decode_value(replace(type_, coordinates=2), affine)
    if isinstance(type_, ExtensionType):
        return [as_json(kind, [word]) for kind, word in zip(word_kinds(type_), words, strict=True)]
    members = {name: as_json(*member) for name, member in _members(type_, words).items()}
    return list(members.values()) if isinstance(type_, ArrayType) else members


def _affine(point: PointType, words: list[int]) -> list[int] | None:
    """(x/z, y/z), over a prime field or, for a point on its curve, a quadratic extension of one; else None."""
    size, field = size_of(point.coordinate), next(word_kinds(point))
    if not isinstance(field, FieldType) or field.polynomial:
        return None
    p = field.modulus
    x, y, z = words[:size], words[size : 2 * size], words[2 * size : 3 * size]
    if not any(z):
        # Only a Weierstrass curve has a point at infinity, and that is (0 : y : 0).
        if any(x) or point.model == "edwards":
            return None
        return list(point.identity[: 2 * size])
    if size == 1:
        return [x[0] * pow(z[0], -1, p) % p, y[0] * pow(z[0], -1, p) % p]
    if size != 2 or len(point.b) != 2:
        return None

    square = point.nonresidue

    def times(a: Sequence[int], b: Sequence[int]) -> list[int]:
        return [(a[0] * b[0] + square * a[1] * b[1]) % p, (a[0] * b[1] + a[1] * b[0]) % p]

    norm = (z[0] ** 2 - square * z[1] ** 2) % p
    if gcd(norm, p) != 1:
        return None
    inverse = [z[0] * pow(norm, -1, p), -z[1] * pow(norm, -1, p)]
    u, v = times(x, inverse), times(y, inverse)
    # An image of release 0.1 does not state its non-residue. If that is not −1, the point comes out off its curve.
    cubic = zip(times(times(u, u), u), point.b, strict=True)
    return u + v if times(v, v) == [(left + right) % p for left, right in cubic] else None
