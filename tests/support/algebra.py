"""Random expressions over the groups of BLS12-381, each with its value by arkworks.

`python -m support.algebra FIRST COUNT`, from `tests/`, checks so many seeds.
"""

import random
import sys
from typing import NamedTuple

from py_arkworks_bls12381 import GT, G1Point, G2Point, Scalar

from .groups import SCALARS, Q, gt_value
from .points import point_of
from .programs import compiled

NAMES = {"Fq": ["a", "b", "c"], "G1": ["p", "r"], "G2": ["q", "s"], "GT": ["g"]}


def g1(k):
    return bytes((G1Point() * Scalar(k % Q)).to_compressed_bytes()).hex()


def g2(k):
    return bytes((G2Point() * Scalar(k % Q)).to_compressed_bytes()).hex()


def gt(k):
    return gt_value(GT.pairing(G1Point() * Scalar(k % Q), G2Point()))


def as_input(type_, logarithm):
    return {"Fq": int, "G1": g1, "G2": g2, "GT": gt}[type_](logarithm)


def as_output(type_, logarithm):
    """As `Result.integers` has it."""
    if type_ == "Bool":
        return logarithm
    if type_ == "GT":
        return gt(logarithm)
    point = (G1Point() if type_ == "G1" else G2Point()) * Scalar(logarithm % Q)
    data = bytes(point.to_xy_bytes_be())
    return point_of([int.from_bytes(data[start : start + 48], "big") for start in range(0, len(data), 48)])


class Expression(NamedTuple):
    """`logarithm` is Python for its discrete logarithm, in which a name stands for that of the input."""

    text: str
    logarithm: str


class Writer:
    """Few names, so that points and scalars recur. Some values get a `let`, and may be used again."""

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.lets = []
        self._named = {type_: [Expression(name, name) for name in names] for type_, names in NAMES.items()}

    def expression(self, type_, depth):
        if depth <= 0 or self.random.random() < 0.1:
            return self._leaf(type_)
        text, logarithm, types = self.random.choice(self._forms(type_))
        parts = [self.scalar() if each == "Fq" else self.expression(each, depth - 1) for each in types]
        made = Expression(
            f"({text.format(*(part.text for part in parts))})",
            f"({logarithm.format(*(part.logarithm for part in parts))})",
        )
        if type_ != "Bool" and self.random.random() < 0.15:
            self.lets.append(f"let v{len(self.lets)} = {made.text};")
            made = made._replace(text=f"v{len(self.lets) - 1}")
            self._named[type_].append(made)
        return made

    def scalar(self):
        name = self.random.choice(NAMES["Fq"])
        number = self.random.choice([-1, 2, 3])
        others = [Expression(f"({number})", f"({number})"), Expression(f"Word({name})", name), Expression("Fq(5)", "5")]
        return self.random.choice([Expression(name, name)] * 9 + others)

    def _leaf(self, type_):
        if type_ == "Bool":
            return self.expression(type_, 1)
        if type_ == "GT" and self.random.random() < 0.7:
            p, q = self._leaf("G1"), self._leaf("G2")
            return Expression(f"pairing({p.text}, {q.text})", f"({p.logarithm} * {q.logarithm})")
        constants = [Expression(f"{type_}.generator", "1"), Expression(f"{type_}.infinity", "0")]
        return self.random.choice(
            self._named[type_] * 4 + ([Expression("GT.one", "0")] if type_ == "GT" else constants)
        )

    def _forms(self, type_):
        if type_ == "Bool":
            group = self.random.choice(["G1", "GT", "GT"])
            return [("{} == {}", "({} - {}) % Q == 0", [group] * 2), ("{} != {}", "({} - {}) % Q != 0", [group] * 2)]
        if type_ == "GT":
            product, pairing = ("{} * {}", "{} + {}", ["GT", "GT"]), ("pairing({}, {})", "{} * {}", ["G1", "G2"])
            quotient = ("{} * inverse({})", "{} - {}", ["GT", "GT"])
            return [product, product, quotient, pairing, pairing, ("{} ** {}", "{} * {}", ["GT", "Fq"])]
        sums = [(f"{{}} {sign} {{}}", f"{{}} {sign} {{}}", [type_] * 2) for sign in "+-"]
        multiple = ("{} * {}", "{} * {}", ["Fq", type_])
        scaled = [(f"{{}} * {{}} {sign} {{}}",) * 2 + (["Fq", type_, type_],) for sign in "+-"]
        return [*sums, *scaled, multiple, multiple, ("-{}", "-{}", [type_]), ("double({})", "2 * {}", [type_])]


def check(seed):
    """Compiles the seed's program, and runs it on random inputs, on equal ones, and on edge ones."""
    writer = Writer(seed)
    type_ = ["G1", "GT", "Bool", "G2", "GT"][seed % 5]
    result = writer.expression(type_, 3)
    types = {name: each for each, names in NAMES.items() for name in names}
    inputs = ", ".join(f"{name}: {each}" for name, each in types.items())
    source = f"program random({inputs}) -> (y: {type_}) {{ {' '.join(writer.lets)} y = {result.text}; }}"
    program = compiled(source, validate=False)
    for choices in ([writer.random.randrange(Q) for _ in range(20)], [1], [0, 1, Q - 1], SCALARS):
        values = {name: writer.random.choice(choices) for name in types}
        given = {name: as_input(types[name], value) for name, value in values.items()}
        expected = as_output(type_, eval(result.logarithm, {"Q": Q}, values))
        assert program.run(**given, trust_inputs=True).integers["y"] == expected, (source, values)


if __name__ == "__main__":
    first, count = map(int, sys.argv[1:])
    for number in range(first, first + count):
        check(number)
        print(number, "agrees", flush=True)
