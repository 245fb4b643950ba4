"""Statically scheduled machines of any shape, in fields small enough to check by schoolbook arithmetic."""

import json
from dataclasses import dataclass

import pairc
from pairc.isa import encode_value
from support.polynomials import Field

PRIME = 2**19 - 1

P, Q = 2**61 - 1, 2**31 - 1
SMALL_PIPELINED = {"characteristic": str(P), "more_moduli": [str(Q)], "instructions": 512, "registers": 32, "banks": 4}
# The shipped machines in small fields, with little room and short latencies.
SMALL = {
    "bls12-381-pipelined": SMALL_PIPELINED,
    "bn-dual-core": {"characteristic": str(PRIME), "mul.latency": 19, "mul2.latency": 22, "instructions": 256},
    "eta-t-2-239": {"polynomial": "x^17 + x^3 + 1", "ram.registers": 8, "instructions": 256},
    "eta-t-3-97": {"polynomial": "x^13 - x + 1", "first.registers": 4, "second.registers": 2, "ram.registers": 8}
    | {"instructions": 256},
}


class Residues:
    """The interface of `Field`, for the prime field."""

    p = order = PRIME
    degree = 1

    def sum(self, *terms):
        return sum(factor * value for factor, value in terms) % PRIME

    def multiply(self, a, b):
        return a * b % PRIME

    def power(self, a, exponent):
        return pow(a, exponent, PRIME)


@dataclass(frozen=True)
class Kind:
    """A field: its oracle, its table in a description, and the source that names it `Fq`."""

    oracle: object
    table: dict
    opening: str


FIELDS = {
    "prime": Kind(Residues(), {"characteristic": str(PRIME)}, f"field Fq = prime({PRIME});"),
    "binary": Kind(
        Field(2, [(17, 1), (3, 1), (0, 1)]),
        {"characteristic": "2", "polynomial": "x^17 + x^3 + 1"},
        "field Fq = binary(machine.polynomial);",
    ),
    "ternary": Kind(
        Field(3, [(13, 1), (1, -1), (0, 1)]),
        {"characteristic": "3", "polynomial": "x^13 - x + 1"},
        "field Fq = ternary(machine.polynomial);",
    ),
}
SUMS = ("+", "-", "++", "+-")
REGISTERS = {"registers": 32, "read_ports": 8, "write_ports": 4}


def stage(files=None, sums=SUMS, maps=(), product=None, multiplier=None, adder=None, quadratic=None):
    """One multiplier, and one adder that has the sums and the Frobenius maps; unless their keys say otherwise."""
    linear = {"s" + signs.replace("+", "p").replace("-", "m"): {"computes": "sum", "signs": signs} for signs in sums}
    linear |= {f"frobenius{times % 100}": {"computes": "frobenius", "times": times} for times in maps}
    products = {"mul": {"computes": "product", "latency": 4, **(product or {})}}
    if quadratic:
        products["quad"] = {"computes": "quadratic product", "nonresidue": quadratic, "additions": 5, "latency": 6}
    units = {
        "multiplier": (products, {"pipelined": True, **(multiplier or {})}),
        "adder": ({name: {"latency": 1, **keys} for name, keys in linear.items()}, adder or {}),
    }
    return files or {"main": REGISTERS}, units


def describe(field, *stages, **sequencer):
    """The names of files, units and operations end in a letter for their stage."""
    room = {"instructions": 4096, "words_per_cycle": 24, "call_stack": 4, "loop_stack": 4, **sequencer}
    tables = {"files": {}, "operations": {}, "units": {}, "stages": {}}
    for number, (files, units) in enumerate(stages):
        letter = "_" + "abc"[number]
        tables["stages"]["stage" + letter] = {}
        tables["files"] |= {name + letter: {**keys, "stage": number} for name, keys in files.items()}
        for name, (operations, keys) in units.items():
            wiring = {side: [file + letter for file in keys[side]] for side in ("reads", "writes") if side in keys}
            names = [each + letter for each in operations]
            tables["operations"] |= dict(zip(names, operations.values(), strict=True))
            tables["units"][name + letter] = {**keys, **wiring, "operations": names, "stage": number}
    heading = {"format": 1, "name": "test", "architecture": "parallel", "summary": "", "library": "core"}
    return field, {**heading, "field": FIELDS[field].table, "sequencer": room, **tables}


def toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} = {toml(each)}" for key, each in value.items()) + "}"
    return json.dumps(value)


def compile_for(machine, folder, source, **options):
    field, description = machine
    (folder / "test.toml").write_text("".join(f"{key} = {toml(value)}\n" for key, value in description.items()))
    (folder / "test.pair").write_text(f"use tower; {FIELDS[field].opening} {source}")
    return pairc.compile(folder / "test.pair", machine=folder / "test.toml", **options)


def compile_for_bn(folder, source, **options):
    (folder / "test.pair").write_text(f"use bn256; {source}")
    return pairc.compile(folder / "test.pair", **options)


def compile_for_eta_t(folder, source, field="ternary", optimise=True, **settings):
    (folder / "test.pair").write_text(f"use machine; {source}")
    machine = {"binary": "eta-t-2-239", "ternary": "eta-t-3-97"}[field]
    settings["polynomial"] = FIELDS[field].table["polynomial"]
    return pairc.compile(folder / "test.pair", machine=machine, optimise=optimise, settings=settings)


def compile_for_pipelined(folder, source, **options):
    (folder / "test.pair").write_text(f"use core; field Fp = prime({P}); field Fq = prime({Q}); {source}")
    return pairc.compile(folder / "test.pair", machine="bls12-381-pipelined", settings=SMALL_PIPELINED, **options)


def run(program, **inputs):
    """The outputs' words."""
    outputs = program.run(**inputs).outputs
    words = []
    for port in program.image.program.signature.outputs:
        words += encode_value(port.type, outputs[port.name], "")
    return words


def mnemonics(program):
    """Those of the program's words, in the order of the instruction memory."""
    (code,) = program.image.program.overlays
    return [program.machine.instruction.decode(word).form.mnemonic for word in code.words]
