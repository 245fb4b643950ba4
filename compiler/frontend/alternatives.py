"""Checks an alternative body against the plain one, on pseudo-random arguments.

Two different formulas agree on a random point of a large field with negligible probability (Schwartz and Zippel).
What happens only at special arguments, such as zero or infinity, is not seen.
"""

from collections.abc import Callable
from random import Random

from . import syntax
from .context import Context
from .types import INT, Scalar, Type, Typed, joined, type_value


def check_alternative(
    context: Context,
    function: syntax.Function,
    name: str,
    parameters: tuple[Typed, ...],
    bodies: tuple[Callable[[tuple[Typed, ...]], Typed], ...],
) -> None:
    """With `#[modulo(f)]`, the results need only be equal after `f`."""
    random = Random(0)
    arguments = tuple(_sample(context, each.type, random) if each.type.is_data else each for each in parameters)
    results = [body(arguments) for body in bodies]
    if normal_form := function.attributes.get("modulo"):
        results = [context.call(normal_form, result) for result in results]
    plain, other = results
    if plain.type != other.type or not context.call("==", plain, other).words[0].constant:
        hint = "if that holds only for some values of a type T, declare `fn example(T: type …, seed: Int) -> T`"
        raise context.error(f"the body `{name}` of `{function.name}` does not give what the plain one does", hint)


def _sample(context: Context, type_: Type, random: Random) -> Typed:
    """A random value. Where not all words make one, as for a curve point, the library's `example` derives it."""
    seed = Typed(INT, (INT.domain.constant(random.getrandbits(48) + 2),))
    if context.can_call("example", type_value(type_), seed):
        return context.call("example", type_value(type_), seed)
    if not isinstance(type_, Scalar):
        return joined(type_, [_sample(context, part, random) for part in type_.parts])
    limit = 2 if type_ == context.bool else type_.domain.modulus
    return Typed(type_, (type_.domain.constant(random.randrange(limit)),))
