"""Reads the text that `pairc compile --emit ir` prints, so that a pass's test is a text before and after."""

import json
import re
from itertools import takewhile
from textwrap import dedent

from pairc.compiler import format_ir, ir
from pairc.compiler.ir.structure import Block, Domain, Function, Op, Value
from pairc.compiler.ir.verifier import verify
from pairc.isa.values.polynomial_fields import polynomial_field

P = 2**61 - 1
# A text may use these without declaring them.
DOMAINS = {"Fp": Domain("Fp", P, 64), "Fq": Domain("Fq", 2**31 - 1, 64), "Word": Domain("Word", P, 64, plain=True)}
KINDS = {
    kind.name: kind
    for kind in vars(ir).values()
    if isinstance(kind, type) and issubclass(kind, Op) and "name" in vars(kind)
}

QUOTED = r'"(?:[^"\\]|\\.)*"'
DOMAIN = re.compile(r"domain (\S+) = (field|integers|polynomials over (\d)) modulo (\w+) in (\d+) bits")
FUNCTION = re.compile(rf"function ({QUOTED})\((.*)\) \{{")
OP = re.compile(rf"(?:(%.*?) = )?(\w+)(?:\[((?:{QUOTED}|[^]])*)\])?(.*?)(?: \((%.*)\))?( \{{)?")
FACTOR = re.compile(r"(-?\d+)(?:([-+]\d+)α where α²=(-?\d+))?")


def parse(text):
    """The last function of the text. It is not verified, and a word may be used that nothing defines."""
    return _Parser(text).last_function()


def functions_of(function):
    """The text without its domains."""
    return re.sub(r"(?m)^domain .*\n", "", format_ir(function)).strip()


def check_pass(run, before, after):
    """`after` is in the printer's own numbering. If it is None, the pass must change nothing."""
    function = parse(before)
    verify(function)
    result = run(function)
    verify(result)
    assert functions_of(result) == (functions_of(function) if after is None else dedent(after).strip())


class _Parser:
    def __init__(self, text):
        self._lines = filter(None, map(str.strip, text.splitlines()))
        self._domains = dict(DOMAINS)
        self._functions = {}
        self._words = {}

    def last_function(self):
        for line in self._lines:
            if declaration := DOMAIN.fullmatch(line):
                self._declare(*declaration.groups())
                continue
            name, parameters = FUNCTION.fullmatch(line).groups()
            self._words = {}
            groups = [self._define(group) for group in parameters.split("; ") if group]
            body, _ = self._block(sum(groups, ()))
            function = self._functions[name] = Function(_plain(json.loads(name)), tuple(map(len, groups)), body)
        return function

    def _declare(self, name, kind, characteristic, modulus, bits):
        field = polynomial_field(int(characteristic), int(modulus, 0)) if characteristic else None
        order = field.order if field else int(modulus, 0)
        self._domains[name] = Domain(_plain(name), order, int(bits), kind == "integers", field)

    def _block(self, parameters):
        """The block, and whether another follows."""
        ops, yields = [], ()
        for line in self._lines:
            if line in ("}", "} {"):
                return Block(parameters, ops, yields), line == "} {"
            if line.startswith("yield "):
                yields = self._uses(line.removeprefix("yield "))
            else:
                ops.append(self._op(*OP.fullmatch(line).groups()))
        raise ValueError("a block has no end")

    def _op(self, results, name, attributes, arguments, parameters, has_block):
        arguments, results, blocks = self._uses(arguments), self._define(results), []
        while has_block:
            block, has_block = self._block(self._define(parameters))
            blocks.append(block)
        pairs = re.findall(rf"(\w+)=({QUOTED}|[^,]*)", attributes or "")
        values = {key: self._attribute(key, text) for key, text in pairs}
        return KINDS[name](arguments, results, blocks=tuple(blocks), **values)

    def _attribute(self, name, text):
        if name == "callee":
            return self._functions[text]
        if name == "factor":
            return ir.Factor(*map(int, takewhile(bool, FACTOR.fullmatch(text).groups())))
        if name == "inputs":
            return tuple(ir.StreamInput(*map(int, each.split(":"))) for each in text.split())
        if name == "kind":
            return text
        if name == "changes":
            return tuple(ir.Change(slot, each, None, 0, 0) for slot, each in enumerate(text.split()))
        if name == "guards":
            return ()
        return int(text)

    def _define(self, text):
        words = []
        for names, domain in re.findall(r"(%[^:]*): ([^,]+)", text or ""):
            words += [self._words.setdefault(name, Value(self._domains[domain])) for name in names.split()]
        return tuple(words)

    def _uses(self, text):
        return tuple(map(self._word, text.split()))

    def _word(self, text):
        if text.startswith("%"):
            return self._words.setdefault(text, Value(self._domains["Fp"]))
        name, number = text.removesuffix(")").split("(")
        domain, number = self._domains[name], int(number, 0)
        return domain.constant(number + domain.modulus if number < 0 else number)


def _plain(name):
    """Without the number that the printer adds to tell like names apart."""
    return re.sub(r"#\d+$", "", name)
