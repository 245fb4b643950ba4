"""The IR as text, for `pairc compile --emit ir` and for the tests of passes. docs/compiler.md explains it.

Words are numbered from 0 in each function, in the order of the text, so equal IR gives equal text.
"""

import json
from dataclasses import fields
from itertools import count, groupby
from typing import TypeVar

from .factors import Factor
from .operations import Stop, StreamLoop
from .structure import Block, Domain, Function, Op, Value, Words, reachable

INDENT = "    "
# A constant this near to 0, or to its modulus, is shown in decimal.
SMALL = 1 << 16

Named = TypeVar("Named", Domain, Function)


def format_ir(root: Function) -> str:
    """The domains, then the function and all that it calls, callees first."""
    printer = _Printer()
    functions = [printer.function(each) for each in reachable([root])]
    domains = [_declaration(name, domain) for domain, name in printer.domains.items()]
    sections = ["\n".join(domains), *functions]
    return "\n\n".join(filter(None, sections)) + "\n"


def _declaration(name: str, domain: Domain) -> str:
    if domain.polynomials:
        meaning = f"polynomials over {domain.characteristic} modulo {domain.polynomials.polynomial:#x}"
    else:
        meaning = f"{'integers' if domain.plain else 'field'} modulo {domain.modulus:#x}"
    return f"domain {name} = {meaning} in {domain.bits} bits"


def _unique_name(item: Named, names: dict[Named, str]) -> str:
    """Two instances of a function can have one name, and so can the fields of two files."""
    if item not in names:
        name, suffixes = item.name, count(2)
        while name in names.values():
            name = f"{item.name}#{next(suffixes)}"
        names[item] = name
    return names[item]


def _factor(factor: Factor) -> str:
    if not factor.imaginary:
        return str(factor.real)
    return f"{factor.real}{factor.imaginary:+}α where α²={factor.non_residue}"


class _Printer:
    def __init__(self) -> None:
        self.domains: dict[Domain, str] = {}
        self._functions: dict[Function, str] = {}
        self._numbers: dict[Value, int] = {}

    def function(self, function: Function) -> str:
        self._numbers = {}
        parameters, groups = function.body.parameters, []
        for size in function.shape:
            groups.append(self._definitions(parameters[:size]))
            parameters = parameters[size:]
        if parameters:
            groups.append(self._definitions(parameters))
        head = f"function {self._quoted(function)}({'; '.join(groups)}) {{"
        return "\n".join([head, *self._block(function.body), "}"])

    def _block(self, block: Block) -> list[str]:
        lines = [line for op in block.ops for line in self._op(op)]
        if block.yields:
            lines.append(f"yield {self._uses(block.yields)}")
        return [INDENT + line for line in lines]

    def _op(self, op: Op) -> list[str]:
        parts = []
        if op.results:
            parts.append(f"{self._definitions(op.results)} =")
        parts.append(op.name + self._attributes(op))
        if op.arguments:
            parts.append(self._uses(op.arguments))
        lines = [" ".join(parts)]
        for block in op.blocks:
            if block.parameters:
                lines[-1] += f" ({self._definitions(block.parameters)})"
            lines[-1] += " {"
            lines += [*self._block(block), "}"]
        return lines

    def _attributes(self, op: Op) -> str:
        """Those that do not have their default values."""
        defaults = {field.name: field.default for field in fields(op)}
        shown = []
        for name, value in zip(op.attribute_names(), op.attributes, strict=True):
            if value == defaults[name]:
                continue
            if isinstance(value, Function):
                value = self._quoted(value)
            elif isinstance(value, Factor):
                value = _factor(value)
            elif isinstance(op, Stop) and name == "changes":
                value = " ".join(change.name for change in op.changes)
            elif isinstance(op, StreamLoop):
                value = " ".join(f"{each.port}:{each.words}" for each in op.inputs)
            shown.append(f"{name}={value}")
        return f"[{', '.join(shown)}]" if shown else ""

    def _quoted(self, function: Function) -> str:
        return json.dumps(_unique_name(function, self._functions), ensure_ascii=False)

    def _definitions(self, words: Words) -> str:
        """Each run of words, and then their domain."""
        runs = []
        for domain, run in groupby(words, key=lambda word: word.domain):
            runs.append(f"{self._uses(tuple(run))}: {_unique_name(domain, self.domains)}")
        return ", ".join(runs)

    def _uses(self, words: Words) -> str:
        return " ".join(map(self._word, words))

    def _word(self, word: Value) -> str:
        number, domain = word.constant, word.domain
        if number is None:
            return f"%{self._numbers.setdefault(word, len(self._numbers))}"
        if number < SMALL:
            text = str(number)
        elif not domain.polynomials and 0 < domain.modulus - number < SMALL:
            text = str(number - domain.modulus)
        else:
            text = hex(number)
        return f"{_unique_name(domain, self.domains)}({text})"
