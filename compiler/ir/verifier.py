"""Checks that a function is well formed, so that a faulty pass is named where it goes wrong, and not much later.

- Each word is defined once, before its uses, in their block or in one around it.
- Each operation has the number of operands and results that its kind needs, and their domains agree.
- Blocks take and yield what their operation carries, and a call matches its callee.

One thing is let through. The loop that converts a port's array in place holds plain words and elements of a field
in one array. So a loop's initial value, and the entry that a `get` gives, may be the one where the other is expected.

Of a kind that a back end adds, only the first rule is checked. A callee is checked when it is itself a pass's result.
With `PAIRC_VERIFY_IR=1`, as in the tests, this runs on all that enters the optimiser, and after every pass.
"""

import os
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

from .factors import MINUS_ONE, ONE
from .operations import (
    Add,
    Arithmetic,
    Call,
    Conjugate,
    Conversion,
    Declassify,
    Digit,
    Equal,
    Frobenius,
    Get,
    If,
    Iteration,
    Less,
    Lift,
    Linear,
    Loop,
    LowBits,
    Mul,
    Not,
    Put,
    Receive,
    Scale,
    Select,
    Send,
    Shift,
    Square,
    Stop,
    StreamLoop,
)
from .structure import Block, Domain, Function, Op, Value, Words

Options = ParamSpec("Options")
Pass = Callable[Concatenate[Function, Options], Function]


class InvalidIr(Exception):
    """A fault in the compiler, never in the user's program."""


def is_verifying() -> bool:
    return os.environ.get("PAIRC_VERIFY_IR") == "1"


def verified(run: Pass[Options]) -> Pass[Options]:
    """Marks a pass, which must leave a valid function valid."""

    @wraps(run)
    def checked(function: Function, /, *arguments: Options.args, **keywords: Options.kwargs) -> Function:
        result = run(function, *arguments, **keywords)
        if is_verifying():
            verify_change(function, result, run.__name__)
        return result

    return checked


def verify_change(before: Function, after: Function, name: str) -> None:
    """The pass called `name` made one function from the other."""
    if after is before or (after.body.ops == before.body.ops and after.body.yields == before.body.yields):
        return
    fault = _fault(after)
    # A back end may use a pass on a form of its own, such as one in which a Bool is an element of the field.
    if fault and not _fault(before):
        raise InvalidIr(f"after `{name}`, in `{after.name}`: {fault}")


def verify(function: Function) -> None:
    if fault := _fault(function):
        raise InvalidIr(f"in `{function.name}`: {fault}")


def _fault(function: Function) -> str | None:
    try:
        _check_block(function.body, set(), set())
    except InvalidIr as error:
        return str(error)
    return None


def _require(holds: object, message: str) -> None:
    if not holds:
        raise InvalidIr(message)


def _check_block(block: Block, visible: set[Value], defined: set[Value]) -> None:
    """`visible` has what the block may use from outside, and `defined` all that the function has defined so far."""
    own: list[Value] = []

    def define(words: Words) -> None:
        for word in words:
            if word in defined or word.constant is not None:
                raise InvalidIr(f"{word} is defined, but has a value already")
            defined.add(word)
        visible.update(words)
        own.extend(words)

    def use(words: Words) -> None:
        for word in words:
            if word not in visible and word.constant is None:
                raise InvalidIr(f"{word} is used where it is not defined")

    define(block.parameters)
    for op in block.ops:
        try:
            use(op.arguments)
            for inner in op.blocks:
                _check_block(inner, visible, defined)
            _check_kind(op)
            define(op.results)
        except InvalidIr as error:
            raise InvalidIr(f"`{op.name}`: {error}") from None
    use(block.yields)
    visible.difference_update(own)


def _domains(words: Words) -> list[Domain]:
    return [word.domain for word in words]


def _are_plain(words: Words, count: int) -> bool:
    return len(words) == count and all(word.domain.plain for word in words)


def _agree_but_for_conversion(first: Words, second: Words) -> bool:
    if len(first) != len(second):
        return False
    pairs = zip(_domains(first), _domains(second), strict=True)
    return all(one is other or one.plain != other.plain or one == other for one, other in pairs)


def _check_kind(op: Op) -> None:
    match op:
        case Arithmetic():
            _check_arithmetic(op)
        case Call():
            body = op.callee.body
            _require(_domains(op.arguments) == _domains(body.parameters), "its arguments do not match the callee")
            _require(_domains(op.results) == _domains(body.yields), "its results do not match the callee")
        case If():
            _require(_are_plain(op.arguments, 1), "it needs one Bool")
            _require(len(op.blocks) == 2, "it needs two blocks")
            for side in op.blocks:
                _require(not side.parameters, "its blocks take no parameters")
                _require(_domains(side.yields) == _domains(op.results), "a block does not yield its results")
        case Iteration():
            _check_iteration(op)
        case Select():
            _require(_are_plain(op.arguments[:1], 1), "it needs a Bool first")
            _require(len(op.results) in (1, 2), "it gives one word or a pair")
            _require(_domains(op.arguments[1:]) == 2 * _domains(op.results), "its choices do not match its results")
        case Get() | Put():
            _require(_are_plain(op.arguments[:1], 1), "it needs an index first")
            _require(op.entry and op.array, "it needs an array and an entry")
            entries = len(op.array) // len(op.entry)
            if isinstance(op, Get):
                _require(_agree_but_for_conversion(op.array, entries * op.entry), "its array has no such entries")
            else:
                _require(_domains(op.array) == entries * _domains(op.entry), "its array has no such entries")
                _require(_domains(op.results) == _domains(op.array), "its results are not like its array")
        case Conversion():
            plain, elements = (op.arguments, op.results) if isinstance(op, Lift) else (op.results, op.arguments)
            _require(len(elements) in (1, 2) and _are_plain(plain, len(elements)), "it needs one or two plain words")
            _require(_in_one_domain(elements) and not elements[0].domain.plain, "it needs elements of one field")
        case Equal():
            _require(len(op.arguments) in (2, 4) and _in_one_domain(op.arguments), "it needs two like elements")
            _require(_are_plain(op.results, 1), "it gives one Bool")
        case Shift() | LowBits() | Not():
            _require(_are_plain(op.arguments, 1) and _are_plain(op.results, 1), "it takes and gives one plain word")
        case Digit() | Less():
            _require(
                _are_plain(op.arguments, 2) and _are_plain(op.results, 1), "it takes two plain words, and gives one"
            )
        case Declassify() | Frobenius():
            _require(len(op.results) == 1, "it gives one word")
            _require(_domains(op.arguments) == _domains(op.results), "its result is not like its argument")
            if isinstance(op, Frobenius):
                field = op.results[0].domain.polynomials
                _require(field and 0 < op.times < field.degree, "it needs a count below a polynomial field's degree")
        case Stop():
            words = sum(change.words for change in op.changes) + len(op.guards)
            _require(len(op.arguments) == words and not op.results, "it takes the words that it shows, and gives none")
        case Receive():
            _require(not op.arguments, "it takes no arguments")
        case Send():
            _require(not op.results, "it gives no results")


def _in_one_domain(words: Words) -> bool:
    return _domains(words).count(words[0].domain) == len(words)


def _check_arithmetic(op: Arithmetic) -> None:
    width = len(op.results)
    operand_words = width
    if isinstance(op, Add | Mul):
        operand_words = 2 * width
    elif isinstance(op, Scale):
        operand_words = width + 1
    _require(width == 2 or (width == 1 and not isinstance(op, Scale | Conjugate)), "it has the wrong number of results")
    _require(len(op.arguments) == operand_words, "its operands are not as wide as its results")
    _require(_in_one_domain(op.results + op.arguments), "its words are of different domains")
    domain = op.results[0].domain
    _require(width == 1 or (domain.is_reduced and not domain.polynomials), "only a prime field has pairs")
    if domain.residues:
        _require(isinstance(op, Linear), "residues have no products")
    elif domain.plain:
        _require(isinstance(op, Add) and op.factor in (ONE, MINUS_ONE), "plain words can only be added and subtracted")
    if isinstance(op, Linear):
        _require(width == 2 or not op.factor.imaginary, "α is no factor for a single word")
        _require(bool(op.factor.imaginary) == bool(op.factor.non_residue), "a factor has a non-residue if it has α")
    elif isinstance(op, Mul | Square):
        _require(bool(op.non_residue) == (width == 2), "a product has a non-residue if it is of pairs")


def _check_iteration(op: Iteration) -> None:
    _require(len(op.blocks) == 1, "it needs one block")
    carried = _domains(op.results)
    _require(_agree_but_for_conversion(op.initial, op.results), "its initial values do not match its results")
    _require(_domains(op.carried) == carried, "its block's parameters do not match its results")
    _require(_domains(op.body.yields) == carried, "its block does not yield its results")
    if isinstance(op, Loop):
        _require(_are_plain(op.controls, 1) and _are_plain(op.given, 1), "it needs a count, and its block an index")
    elif isinstance(op, StreamLoop):
        words = sum(each.words for each in op.inputs)
        _require(not op.controls and len(op.given) == words, "its block must take an element of each input")
