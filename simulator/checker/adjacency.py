"""The rule against adjacent shares, and the search for the words of an image that break it.

Why there is a rule: the host splits each word of a secret into uniform summands, so a value that follows from some of
them and from public data is independent of the secret. But power also shows the distance between a value and the one
before it in the same place, and that distance follows from the shares of both.

Following. A share follows from itself, and a result from all that its operands and its flag follow from, even where it
cancels. Moves, spills and copies through rr change nothing. Only `declassify` ends it. Each word of an input is a
secret of its own, since each is split apart. The elements of a stream count as the same secrets again.

The rule. No value may replace another in a place if each follows from a share, of one secret, that the other does not.
Then no distance depends on more shares than one of its two values does by itself. That holds for any number of shares,
so two of three may not meet either. The places are those of the power model (`leakage/recording.py`): each word of M0,
with the scratch pair, of M1 and of M2; the flag; the memory bus, driven by each transfer; and the two operand buses,
driven by each step that has such an operand. The host's writes replace a word and drive no bus.

Recombination. An operation on two such values gives one that follows from both shares, and the rule has no more to say
of that: only the author knows whether it is an output, or masked. So each is listed. But one of two bare shares, which
have met nothing except constants, gives the secret away, and is a break.

Masks. A `random` word does not end the following, as it may cancel or serve both shares. It is believed only where a
program can put nothing between two values: among the steps of one instruction, and in microcode. There they may succeed
one another if each follows from a random word of 64 bits or more that the other does not. That admits the ROM's sum of
two points in independent random coordinates.

Why the search finds every break: it is the exploration of proof.py, with the buses driven and a lineage
in each cell. It follows calls, microcode and loops word by word. Where paths merge, or unknown data selects or indexes,
a cell keeps each lineage that it may have, and all of them are tried.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from pairc.isa import (
    LIBRARY_PREFIX,
    REGISTER_NAMES,
    AnyMachine,
    Carrier,
    Diagnostic,
    Image,
    Location,
    Machine,
    Operand,
    PaircError,
    Position,
    ShareBreak,
)

from ..symbols import Symbols
from .exploration import QUICK, THOROUGH, Exploration, Undecided
from .tracing import Meeting, Site, TracingCache, TracingStepper

MOST_WARNINGS = 10


@dataclass(frozen=True)
class Recombination:
    """An instruction that makes one value of two shares of `secret`, by itself or in the microcode that it calls."""

    location: Location
    source_line: str | None
    word: str
    secret: str


@dataclass(frozen=True)
class Adjacency:
    """What the rule says of the inputs in shares, `secrets`. If it could not be checked, `unchecked` says why."""

    secrets: tuple[str, ...] = ()
    breaks: tuple[ShareBreak, ...] = ()
    recombinations: tuple[Recombination, ...] = ()
    unchecked: Diagnostic | None = None

    @property
    def is_kept(self) -> bool:
        return not self.breaks and not self.unchecked

    def warnings(self) -> list[Diagnostic]:
        """One for each instruction, at its first break. A call into the ROM counts as one."""
        if self.unchecked:
            return [self.unchecked]
        firsts: dict[str, Diagnostic] = {}
        for each in self.breaks:
            firsts.setdefault(each.caller, each.diagnostic)
        warnings = list(firsts.values())
        if len(warnings) > MOST_WARNINGS:
            message = f"{len(warnings) - MOST_WARNINGS} more instructions break the rule against adjacent shares"
            warnings[MOST_WARNINGS:] = [Diagnostic(message, hint="`pairc check --json` lists every break")]
        return warnings


def check_shares(image: Image, machine: AnyMachine) -> Adjacency:
    secrets = tuple(port.name for port in image.program.signature.inputs if port.shares > 1)
    if not secrets:
        return Adjacency()
    if not isinstance(machine, Machine):
        message = f"the rule against adjacent shares is neither kept nor checked on {machine.name}, a parallel machine"
        return Adjacency(secrets, unchecked=Diagnostic(message, Location(image.program.name), hint="run `pairc leak`"))
    symbols = Symbols(machine, image)
    try:
        meetings = _meetings(TracingCache(machine, symbols))
    except PaircError as error:
        reason = error.diagnostics[0]
        message = f"the rule against adjacent shares is not checked: {reason.message}"
        return Adjacency(secrets, unchecked=replace(reason, message=message))
    breaks, recombinations = [], []
    for site, meeting in meetings:
        if meeting.place or meeting.bare:
            breaks.append(_break(symbols, site, meeting))
        else:
            recombinations.append(_recombination(symbols, site, meeting))
    return Adjacency(secrets, tuple(breaks), tuple(dict.fromkeys(recombinations)))


def _meetings(blocks: TracingCache) -> list[tuple[Site, Meeting]]:
    """As in the proof, the thorough way decides where the quick one may have misled itself."""
    quick, thorough = TracingStepper(blocks, QUICK.rounds), TracingStepper(blocks, THOROUGH.rounds)
    exploration = Exploration(blocks, QUICK, quick)
    try:
        exploration.timing()
    except PaircError as error:
        if isinstance(error, Undecided) or not exploration.approximated:
            raise
        Exploration(blocks, THOROUGH, thorough).timing()
        return thorough.meetings
    has_doubts = any(meeting.place and not meeting.certain for _, meeting in quick.meetings)
    if exploration.approximated and has_doubts:
        with suppress(PaircError):
            Exploration(blocks, THOROUGH, thorough).timing()
            return thorough.meetings
    return quick.meetings


def place_name(place: Operand | Carrier) -> str:
    if isinstance(place, Carrier):
        return place.value
    if place.space != "m0":
        return str(place)
    pair, is_high = divmod(place.offset, 2)
    name = (*REGISTER_NAMES, "the scratch pair")[pair]
    return f"the high word of {name}" if is_high else name


def _break(symbols: Symbols, site: Site, meeting: Meeting) -> ShareBreak:
    overlay, callers, position = site
    first, second = meeting.shares
    if meeting.place:
        verb = "follows" if meeting.certain else "may follow"
        message = f"share {second} of `{meeting.secret}` {verb} share {first} in {place_name(meeting.place)}"
    else:
        first, second = sorted(meeting.shares)
        message = f"shares {first} and {second} of `{meeting.secret}` are combined with nothing to hide them"
    diagnostic = symbols.diagnostic(message, overlay, position, callers)
    return ShareBreak(
        diagnostic=replace(diagnostic, hint=_hint(meeting, position)),
        caller=symbols.address(overlay, _last_instruction(site).position),
        word=symbols.address(overlay, position),
        instruction=symbols.assembly(overlay, position),
        place=meeting.place,
        secret=meeting.secret,
        shares=meeting.shares,
        inside=meeting.inside,
        stack=symbols.stack(overlay, [*callers, position]),
    )


def _hint(meeting: Meeting, position: Position) -> str:
    if not meeting.place:
        return "compute on each share apart, or mask them first"
    if position.level == "microcode":
        return "overwrite it before the call; or, if the routine takes both, mask each with a `random` input of its own"
    if meeting.inside:
        return "this one instruction handles both; handle each apart, or mask each with a `random` input of its own"
    return "put a public value there in between"


def _last_instruction(site: Site) -> Site:
    """The word itself, or the instruction that called its microcode."""
    overlay, callers, position = site
    while position.level != "instruction":
        callers, position = callers[:-1], callers[-1]
    return Site(overlay, callers, position)


def _recombination(symbols: Symbols, site: Site, meeting: Meeting) -> Recombination:
    overlay, callers, position = _last_instruction(site)
    where = symbols.diagnostic("", overlay, position, callers)
    # A line of the library's arithmetic would not tell the user which of their lines it is.
    for frame in (where, *where.notes):
        if not str(frame.location).startswith(LIBRARY_PREFIX):
            where = frame
            break
    assert where.location
    return Recombination(where.location, where.source_line, symbols.address(overlay, position), meeting.secret)
