"""Single runs of an image that has run before, on the cores that are set up for it already."""

import secrets
from typing import TYPE_CHECKING

from pairc.isa import AnyMachine, Image

from .batch import runner_for
from .engines.interface import EngineChoice
from .host import Run, is_refused, run
from .inputs import Values

if TYPE_CHECKING:
    from .lockstep import ImageRunner

MOST_IDLE = 8
# A runner holds its image and its machine, so no other can take their identities. One that is in use is taken out.
_idle: dict[tuple[int, int, bool, int], "ImageRunner"] = {}


def rerun(
    image: Image,
    inputs: Values,
    *,
    machine: AnyMachine,
    engine: EngineChoice,
    trust_inputs: bool,
    seed: int | None,
    cycle_limit: int,
) -> Run:
    """What `run` gives. A first run goes straight there, since the fast path would run a faulty program twice."""
    key = (id(image), id(machine), trust_inputs, cycle_limit)
    runner = _idle.pop(key, None) if engine == "native" else None
    if seed is None:
        seed = 0 if runner and not runner.draws else secrets.randbits(256)
    result = next(runner.run([(inputs, seed)])) if runner else None
    if result is None or is_refused(image, result):
        result = run(
            image, inputs, machine=machine, engine=engine, trust_inputs=trust_inputs, seed=seed, cycle_limit=cycle_limit
        )
    if runner := runner or runner_for(machine, image, engine, trust_inputs, cycle_limit):
        if len(_idle) >= MOST_IDLE:
            _idle.clear()
        _idle[key] = runner
    return result
