from collections.abc import Iterator
from typing import Any

import click

from pairc import Outcome, run_tests
from pairc.testing import DEFAULT_DRAWS

from ._options import compiler_options, cycle_limit_option, json_option, machine_options
from ._reports import echo_json, value_lines

# Of one value.
MOST_LINES = 24


@click.command("test")
@click.argument("sources", metavar="FILE...", nargs=-1, required=True)
@click.option("-k", "--name", default="", metavar="TEXT", help="Run only the tests that have this in their names.")
@click.option("--seed", type=click.IntRange(0), metavar="N", help="Repeat the same draws.  [default: a random one]")
@click.option(
    "--draws",
    type=click.IntRange(1),
    default=DEFAULT_DRAWS,
    show_default=True,
    metavar="N",
    help="How many sets of values a test with parameters gets.",
)
@machine_options
@compiler_options
@click.option("--engine", type=click.Choice(["native", "reference"]), default="native", show_default=True)
@cycle_limit_option
@json_option
def command(sources: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Run the `test` blocks of .pair files on the simulator.

    A test's parameters are drawn at random and among edge values. The status is 1 if a test fails or none is found.

    \b
    Examples:
      pairc test laws.pair
      pairc test laws.pair -k inverse --seed 7 --draws 1000
    """
    outcomes = run_tests(*sources, progress=None if as_json else _echo_outcome, **options)
    failed, seed = sum(not outcome.passed for outcome in outcomes), outcomes[0].seed
    passed = len(outcomes) - failed
    if as_json:
        echo_json({"passed": passed, "failed": failed, "seed": seed, "tests": list(map(_as_json, outcomes))})
    else:
        click.echo(f"\n{passed} passed, {failed} failed; `--seed {seed}` repeats the draws")
    click.get_current_context().exit(1 if failed else 0)


def _echo_outcome(outcome: Outcome) -> None:
    draws = ""
    if outcome.inputs:
        draws = f" ({outcome.draws} draw{'s' * (outcome.draws > 1)})" if outcome.passed else f" (draw {outcome.draws})"
    click.echo(f"{'ok    ' if outcome.passed else 'FAILED'} {outcome.location}: {outcome.name}{draws}")
    if not outcome.passed:
        details = [*(error.render() for error in outcome.errors), *(f"    {line}" for line in _values(outcome))]
        click.echo("\n".join(details), err=True)


def _values(outcome: Outcome) -> Iterator[str]:
    if outcome.sides.keys() == {"left", "right"}:
        yield from _side_lines(outcome.sides["left"], outcome.sides["right"])
    for name, value in outcome.inputs.items():
        yield from _shortened(list(value_lines(f"with {name}", value)))
    printed = [line for text, value in outcome.prints for line in value_lines(f"printed {text}", value)]
    yield from _shortened(printed[::-1])[::-1]


def _side_lines(left: object, right: object) -> list[str]:
    """Of long values that are alike in form, only the parts that differ."""
    lefts, rights = list(value_lines("", left)), list(value_lines("", right))
    if len(lefts) == len(rights) > MOST_LINES and lefts != rights:
        differing = [pair for pair in zip(lefts, rights, strict=True) if pair[0] != pair[1]]
        lefts, rights = map(list, zip(*differing, strict=True))
    lefts = [f"left{line}".replace(" = ", "  = ", 1) for line in lefts]
    return _shortened(lefts) + _shortened([f"right{line}" for line in rights])


def _shortened(lines: list[str]) -> list[str]:
    if len(lines) <= MOST_LINES:
        return lines
    return [*lines[:MOST_LINES], f"… and {len(lines) - MOST_LINES:,} more, which --json has"]


def _as_json(outcome: Outcome) -> dict[str, object]:
    fields = {
        "name": outcome.name,
        "location": str(outcome.location),
        "passed": outcome.passed,
        "draws": outcome.draws,
        "assertions": outcome.assertions,
    }
    if outcome.passed:
        return fields
    errors = [{"message": each.message, "location": each.location and str(each.location)} for each in outcome.errors]
    return fields | {"errors": errors, "sides": outcome.sides, "inputs": outcome.inputs, "prints": outcome.prints}
