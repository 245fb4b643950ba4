"""The check of a whole image, and what it establishes.

Why it holds: a path's control is exact, and each of its cells covers every word that the machine may have there. A
cell counts as public only if its word is the same in any two runs that agree on the public inputs and on all that was
declassified. Only public cells steer the sequencer. So two such runs execute the same words on the same addresses, and
as no word's cost depends on data, they take the same time.
"""

from dataclasses import dataclass

from pairc.isa import AnyMachine, Image, Location, Machine, PaircError, machine_of

from ..host import check_fit
from ..symbols import Symbols
from .adjacency import Adjacency, check_shares
from .blocks import BlockCache
from .exploration import QUICK, THOROUGH, Exploration, Undecided
from .schedules import scheduled_timing
from .timing import Timing


@dataclass(frozen=True)
class Declassification:
    """A word whose result the proof takes to be public, on the image's say."""

    location: Location
    source_line: str | None
    word: str


@dataclass(frozen=True)
class Proof:
    """No input among `secrets` steers the program, which cannot fault and takes the cycles of `timing`.

    A break of the rule against adjacent shares does not void that. `shares` tells of them.
    """

    secrets: tuple[str, ...]
    timing: Timing
    declassified: tuple[Declassification, ...]
    shares: Adjacency


def check(image: Image, machine: AnyMachine | None = None, shares: Adjacency | None = None) -> Proof:
    """Raises the first fault that it cannot rule out, or `Undecided`. `shares` saves a second `check_shares`."""
    machine = machine or machine_of(image.machine)
    secrets = tuple(port.name for port in image.program.signature.inputs if port.is_sensitive)
    if isinstance(machine, Machine):
        timing, declassified = _explore_all_paths(image, machine)
    else:
        timing, declassified = scheduled_timing(image, machine), ()
    return Proof(secrets, timing, declassified, shares or check_shares(image, machine))


def _explore_all_paths(image: Image, machine: Machine) -> tuple[Timing, tuple[Declassification, ...]]:
    check_fit(machine, image.rom, image.program)
    symbols = Symbols(machine, image)
    blocks = BlockCache(machine, symbols)
    timing = _timing(blocks)
    declassified = []
    for overlay, position in sorted(blocks.declassified):
        where = symbols.diagnostic("", overlay, position)
        assert where.location
        declassified.append(Declassification(where.location, where.source_line, symbols.address(overlay, position)))
    return timing, tuple(declassified)


def _timing(blocks: BlockCache) -> Timing:
    """A fault that the quick way finds may come from its own approximations. The thorough way then decides."""
    quick = Exploration(blocks, QUICK)
    try:
        return quick.timing()
    except Undecided:
        raise
    except PaircError as suspicion:
        if not quick.approximated:
            raise
        try:
            return Exploration(blocks, THOROUGH).timing()
        except Undecided:
            raise suspicion from None
