"""Each protocol's operations on the simulated chip: size, cycles, time, energy, and the gain over `--software`.

    python benchmarks/protocols.py [--no-software] [PROTOCOL...]

It prints a Markdown table. Each operation is a firmware of its own, less the same firmware doing nothing, so a row
counts the driver, hashing, decompression, subgroup checks and transfers. Every result is compared with an oracle's.
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import click

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))

from support.protocols import OK, Firmware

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


# Each protocol's rows.
PROTOCOLS: dict[str, Callable[[], Iterator[Operation]]] = {}


def measure(protocol: str, operation: Operation, software: bool) -> Cost:
    firmware = Firmware([protocol], {"measured": operation.code}, software=software)
    size = operation.expected if isinstance(operation.expected, int) else len(operation.expected)
    done, idle = (
        firmware.call(name, *operation.arguments, out=size, stream=operation.stream, cycle_limit=CYCLE_LIMIT)
        for name in ("measured", "nothing")
    )
    if done.status != OK or operation.expected not in (size, done.out):
        raise click.ClickException(f"{protocol}, {operation.title}: status {done.status}, result {done.out.hex()}")
    return Cost(
        firmware.built.code_bytes - Firmware([protocol], {}, software=software).built.code_bytes,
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
    host = measure(protocol, operation, software=True)
    return [*cells, f"{host.code_bytes:,}", f"{host.cycles / chip.cycles:.1f}×"]


@click.command()
@click.argument("protocols", nargs=-1, type=click.Choice([*PROTOCOLS]))
@click.option("--software/--no-software", default=True, help="Measure the host alone too, which takes minutes.")
def main(protocols: tuple[str, ...], software: bool) -> None:
    click.echo("| Protocol | Operation | Code, bytes | Cycles | ms | µJ | Code as software | Speed-up |")
    click.echo("|---|---|--:|--:|--:|--:|--:|--:|")
    for protocol in protocols or PROTOCOLS:
        for operation in PROTOCOLS[protocol]():
            click.echo(f"| {' | '.join(row(protocol, operation, software))} |")


if __name__ == "__main__":
    main()
