"""The cycles of a parallel machine's program. Only the end of a stream can steer it, so one run stands for all others
with streams of that length.
"""

from collections import Counter
from itertools import pairwise

from pairc.isa import AnyMachine, Image, default_words

from ..host import Host, start
from ..inputs import Words
from .exploration import Undecided
from .timing import Span, Timing

LONGEST_STREAM = 16


def scheduled_timing(image: Image, machine: AnyMachine) -> Timing:
    """Streams grow until one ends in the same state as a shorter one did. From there on the cycles repeat."""
    endless = {port.name for port in image.program.signature.inputs if port.address is None and port.length is None}
    states: list[object] = []
    requests, endings = [0], list[int]()
    for length in range(LONGEST_STREAM + 1):
        host = _started(image, machine, length)
        state, cycle = _until_a_stream_ends(host, endless, length) if endless else (None, 0)
        cycles = host.run().counters.cycles
        if state is None:
            # It has asked for no more, so longer streams take as long.
            totals = [request + ending for request, ending in zip(requests[1:], endings, strict=True)]
            return Timing(tuple(Span(each, each) for each in (*totals, cycles)), 1, Span(), bounded=True)
        requests.append(cycle)
        if state in states:
            rounds = [Span(stop - first, stop - first) for first, stop in pairwise(requests)]
            period = length - states.index(state)
            return Timing.of_rounds(rounds, [Span(each, each) for each in endings], period, bounded=True)
        states.append(state)
        endings.append(cycles - cycle)
    raise Undecided(f"the program does not repeat itself within streams of {LONGEST_STREAM} elements")


def _started(image: Image, machine: AnyMachine, length: int) -> Host:
    inputs: dict[str, Words] = {}
    for port in image.program.signature.inputs:
        words = default_words(port.type)
        inputs[port.name] = words if port.address is not None else [words] * (port.length or length)
    return start(image, inputs, machine=machine, trust_inputs=True, seed=0)


def _until_a_stream_ends(host: Host, endless: set[str], length: int) -> tuple[object, int]:
    """All that decides what follows the first request in vain, and the cycle of that request."""
    inputs = host.program.signature.inputs
    for record in host.records():
        is_in_vain = record.instruction.form.operation == "receive" and not record.after.flag
        if is_in_vain and inputs[record.instruction.n].name in endless:
            taken = Counter(port.name for port, _ in host.received)
            taken.subtract(dict.fromkeys(endless, length))
            return (record.before.address, record.before.calls, record.before.loops, taken), record.cycle
    return None, 0
