"""Each protocol's operations on the simulated chip: size, cycles, time, energy, and the gain over `--software`.

    python benchmarks/protocols.py [--no-software] [PROTOCOL...]

It prints a Markdown table. Each operation is a firmware of its own, less the same firmware doing nothing, so a row
counts the driver, hashing, decompression, subgroup checks and transfers. Each result that is not random is compared
with an oracle's. With `bls`, further tables give the longest call of a polled verification, and show how the gain
depends on the assumed timing of the host's RAM.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

import click
from py_ecc.bls import G2Basic

from pairc import PaircError

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support import bls, ecdsa, schemes
from support.protocols import OK, POLLING, Firmware

CYCLE_LIMIT = 1 << 40


@dataclass(frozen=True)
class Operation:
    """`code` and `arguments` are as in tests/support/protocols.py. It must give PROTOCOL_OK, and `expected` at `out`.

    An `expected` that is a size stands for a random result. `software` is false where that would take too long to run.
    """

    title: str
    code: str
    arguments: tuple[bytes | int, ...] = ()
    expected: bytes | int = b""
    stream: bytes = b""
    software: bool = True


@dataclass(frozen=True)
class Cost:
    code_bytes: int
    cycles: int
    milliseconds: float
    energy_uj: float


def bls_operations(placement: bls.Placement) -> Iterator[Operation]:
    secrets = [*map(bls.secret_key, range(1000))]
    keys, messages = [*map(placement.public_key, secrets)], [sha256(each).digest() for each in secrets]
    secret, key, message = secrets[0], keys[0], messages[0]
    common = [placement.sign(bls.POP, each, message) for each in secrets[:10]]
    signature, proof = common[0], placement.prove_possession(secret)

    def operation(title: str, code: str, *rest: Any, **options: Any) -> Operation:
        return Operation(title, placement.spelt("bls", code), *rest, **options)

    generated = G2Basic.KeyGen(message).to_bytes(32)
    code = "return {name}_generate_key(in[0], 32, out) || {name}_public_key(out, out + 32);"
    yield operation("Make a key pair", code, (message,), generated + placement.public_key(generated))
    yield operation("Sign", "{name}_sign(BLS_POP, in[0], in[1], 32, out)", (secret, message), signature)
    yield operation("Verify", "{name}_verify(BLS_POP, in[0], in[1], 32, in[2])", (key, message, signature))
    yield operation("Prove possession", "{name}_prove_possession(in[0], out)", (secret,), proof)
    yield operation("Verify possession", "{name}_verify_possession(in[0], in[1])", (key, proof))
    yield operation("Aggregate 10", "{name}_aggregate(in[0], 10, out)", (b"".join(common),), bls.total(common))
    code = "{name}_fast_aggregate_verify(in[0], 10, in[1], 32, in[2])"
    yield operation("Verify 10 of one message", code, (b"".join(keys[:10]), message, bls.total(common)))
    distinct = [*map(partial(placement.sign, bls.BASIC), secrets, messages)]
    for count in (10, 100, 1000):
        yield operation(
            f"Verify {count:,} of distinct messages",
            bls.AGGREGATE_VERIFY,
            (bls.BASIC, bls.total(distinct[:count]), count * 5 // 4),
            stream=bls.signers(keys[:count], messages[:count]),
            software=count == 10,
        )


def ibe_operations(placement: bls.Placement) -> Iterator[Operation]:
    master, identity, payload = bls.secret_key("master"), bytes(32), bytes(range(256)) * 4
    public, key = placement.public_key(master), placement.sign(bls.BASIC, master, identity)
    ciphertext = placement.encrypt(public, identity, payload[:16], bytes(16))
    sealed = placement.seal(public, identity, payload)
    for title, code, arguments, expected in (
        ("Encrypt 16 bytes", "encrypt(in[0], in[1], 32, in[2], 16, out)", (public, identity, payload), len(ciphertext)),
        ("Decrypt 16 bytes", "decrypt(in[0], in[1], 16, out)", (key, ciphertext), payload[:16]),
        ("Seal 1 KB", "seal(in[0], in[1], 32, in[2], 1024, out)", (public, identity, payload), len(sealed)),
        ("Open 1 KB", "open(in[0], in[1], size[1], out)", (key, sealed), payload),
    ):
        yield Operation(title, f"ibe{placement.suffix}_{code}", arguments, expected)


def drand_operations() -> Iterator[Operation]:
    secret, previous, number = bls.secret_key("network"), bytes(96), (1000).to_bytes(8)
    for title, placement, signed, code in (
        ("Verify a chained beacon", bls.LONG, previous + number, "drand_verify(in[0], 1000, in[2], 96, in[1], out)"),
        ("Verify a quicknet beacon", bls.SHORT, number, "drand_verify_short(in[0], 1000, in[1], out)"),
    ):
        signature = placement.sign(bls.BASIC, secret, sha256(signed).digest())
        yield Operation(title, code, (placement.public_key(secret), signature, previous), sha256(signature).digest())


def ecdsa_operations() -> Iterator[Operation]:
    secret, message = int.from_bytes(bls.secret_key("ecdsa")), bytes(range(32))
    for curve, title in zip(ecdsa.CURVES, ("P-256", "secp256k1"), strict=True):
        key = ecdsa.uncompressed(curve.public(secret))
        signature = ecdsa.numbers(*curve.sign(secret, sha256(message).digest()))
        code = f"ecdsa_{curve.name}_sign(in[0], in[1], 32, out)"
        yield Operation(f"Sign on {title}", code, (secret.to_bytes(32), message), signature)
        code = f"ecdsa_{curve.name}_verify(in[0], in[1], 32, in[2])"
        yield Operation(f"Verify on {title}", code, (key, message, signature))


def ibs_operations() -> Iterator[Operation]:
    secret, identity, message = bls.secret_key("master"), bytes(32), bytes(range(32))
    master, key = schemes.times(secret, schemes.G2), schemes.times(secret, schemes.ibs_identity(identity))
    signature = schemes.ibs_sign(key, identity, message, 12345)
    yield Operation("Extract a key", "ibs_extract(in[0], in[1], 32, out)", (secret, identity), key)
    yield Operation("Sign", "ibs_sign(in[0], in[1], 32, in[2], 32, out)", (key, identity, message), len(signature))
    yield Operation("Verify", "ibs_verify(in[0], in[1], 32, in[2], 32, in[3])", (master, identity, message, signature))


def ipe_operations() -> Iterator[Operation]:
    seed = bytes(range(32))
    for length in (10, 100):
        x, y = [i % 7 - 3 for i in range(length)], [i % 5 - 2 for i in range(length)]
        key, ciphertext = schemes.ipe_key(seed, x, schemes.G1), schemes.ipe_ciphertext(seed, y, schemes.G2)
        for title, name, vector, size in (
            ("Make a key", "generate_key", x, len(key)),
            ("Encrypt", "encrypt", y, len(ciphertext)),
        ):
            code = f"ipe_{name}(in[0], (const int32_t *)in[1], {length}, out)"
            arguments = (seed, schemes.integers(*vector))
            yield Operation(f"{title}, {length} elements", code, arguments, size, software=length == 10)
        yield Operation(
            f"Decrypt, {length} elements, within ±1,000",
            f"ipe_decrypt(in[0], in[1], {length}, -1000, 1000, (int32_t *)out)",
            (key, ciphertext),
            schemes.integers(sum(a * b for a, b in zip(x, y, strict=True))),
            software=length == 10,
        )


def joux_operations() -> Iterator[Operation]:
    secrets = [*map(bls.secret_key, range(27))]
    rounds, key = schemes.joux_tree(secrets)
    yield Operation("Make a share", "joux_share(in[0], out)", (secrets[0],), rounds[0][0])
    arguments = (secrets[0], *rounds[0][1:3])
    yield Operation("Agree among 3", "joux_agree(in[0], in[1], in[2], out)", arguments, schemes.joux_key(*secrets[:3]))
    yield Operation(
        "Share and agree in a tree of 27",
        schemes.JOUX_TREE,
        (secrets[0], 0, len(secrets)),
        b"".join(shares[0] for shares in rounds) + key,
        stream=schemes.joux_siblings(rounds, 0),
    )


def kzg_operations() -> Iterator[Operation]:
    tau, z, *polynomial = (int.from_bytes(bls.secret_key(each)) for each in range(10))
    opening = schemes.kzg_opening(tau, polynomial, z)
    yield Operation("Verify an opening", "kzg_verify(in[0], in[1], in[2], in[3], in[4])", opening)


# Each protocol's rows.
PROTOCOLS: dict[str, Callable[[], Iterator[Operation]]] = {
    "bls": partial(bls_operations, bls.LONG),
    "bls_short": partial(bls_operations, bls.SHORT),
    "drand": drand_operations,
    "ecdsa": ecdsa_operations,
    "ibe": partial(ibe_operations, bls.LONG),
    "ibe_short": partial(ibe_operations, bls.SHORT),
    "ibs": ibs_operations,
    "ipe": ipe_operations,
    "joux": joux_operations,
    "kzg": kzg_operations,
}


@cache
def harness_bytes(protocol: str, software: bool) -> int:
    return Firmware([protocol], {}, software=software).built.code_bytes


def measure(protocol: str, operation: Operation, software: bool, **timing: int) -> Cost:
    firmware = Firmware([protocol], {"measured": operation.code}, software=software)
    size = operation.expected if isinstance(operation.expected, int) else len(operation.expected)
    done, idle = (
        firmware.call(name, *operation.arguments, out=size, stream=operation.stream, cycle_limit=CYCLE_LIMIT, **timing)
        for name in ("measured", "nothing")
    )
    if done.status != OK or operation.expected not in (size, done.out):
        raise click.ClickException(f"{protocol}, {operation.title}: status {done.status}, result {done.out.hex()}")
    return Cost(
        firmware.built.code_bytes - harness_bytes(protocol, software),
        done.run.cycles - idle.run.cycles,
        done.run.milliseconds - idle.run.milliseconds,
        done.run.energy_uj - idle.run.energy_uj,
    )


def row(protocol: str, operation: Operation, with_software: bool) -> list[str]:
    chip = measure(protocol, operation, software=False)
    cells = [f"`{protocol}`", operation.title, f"{chip.code_bytes:,}", f"{chip.cycles:,}"]
    cells += [f"{chip.milliseconds:,.1f}", f"{chip.energy_uj:,.1f}"]
    if not (with_software and operation.software):
        return [*cells, "", ""]
    try:
        host = measure(protocol, operation, software=True)
    except PaircError as error:
        if "bytes of code" not in str(error):
            raise
        return [*cells, "too large", ""]
    return [*cells, f"{host.code_bytes:,}", f"{host.cycles / chip.cycles:.1f}×"]


def ram_rows() -> Iterator[str]:
    secret = bls.secret_key(0)
    operation = Operation("Make a public key", "bls_public_key(in[0], out)", (secret,), bls.LONG.public_key(secret))
    yield "| RAM load, store | `bls_public_key`, cycles | As software | Speed-up |"
    yield "|---|--:|--:|--:|"
    for load, store in ((3, 2), (1, 1)):
        chip, host = (measure("bls", operation, software, ram_load=load, ram_store=store) for software in (False, True))
        yield f"| {load}, {store} | {chip.cycles:,} | {host.cycles:,} | {host.cycles / chip.cycles:.1f}× |"


def polling_rows() -> Iterator[str]:
    """The firmware does some other work between two polls."""
    secret = bls.secret_key(0)
    code = "POLLED(bls_verify_start(&job, BLS_POP, in[0], in[1], size[1], in[2]))"
    firmware = Firmware(["bls"], {"polled": code}, text=POLLING)
    yield "| Polled `bls_verify`, bytes of message | Longest call, cycles | Cycles in all |"
    yield "|--:|--:|--:|"
    for message in (bytes(32), bytes(10_000)):
        reply = firmware.call(
            "polled", bls.LONG.public_key(secret), message, bls.LONG.sign(bls.POP, secret, message), out=4
        )
        idle = firmware.call("nothing", bls.LONG.public_key(secret), message, bytes(96), out=4)
        if reply.status != OK:
            raise click.ClickException(f"a polled verification gave the status {reply.status}")
        yield f"| {len(message):,} | {int.from_bytes(reply.out, 'little'):,} | {reply.run.cycles - idle.run.cycles:,} |"


@click.command()
@click.argument("protocols", nargs=-1, type=click.Choice([*PROTOCOLS]))
@click.option("--software/--no-software", default=True, help="Measure the host alone too, which takes minutes.")
def main(protocols: tuple[str, ...], software: bool) -> None:
    click.echo("| Protocol | Operation | Code, bytes | Cycles | ms | µJ | Code as software | Speed-up |")
    click.echo("|---|---|--:|--:|--:|--:|--:|--:|")
    for protocol in protocols or PROTOCOLS:
        for operation in PROTOCOLS[protocol]():
            click.echo(f"| {' | '.join(row(protocol, operation, software))} |")
    if "bls" in (protocols or PROTOCOLS):
        click.echo("\n".join(["", *polling_rows()]))
    if software and "bls" in (protocols or PROTOCOLS):
        click.echo("\n".join(["", *ram_rows()]))


if __name__ == "__main__":
    main()
