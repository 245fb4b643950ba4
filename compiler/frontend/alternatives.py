"""Checks an alternative body against the plain one, on pseudo-random arguments.

Two different formulas agree on a random point of a large field with negligible probability (Schwartz and Zippel).
What happens only at special arguments, such as zero or infinity, is not seen.
"""

from collections.abc import Callable
from random import Random

from . import syntax
from .context import Context
from .samples import random_seed, sample
from .types import Typed


def check_alternative(
    context: Context,
    function: syntax.Function,
    name: str,
    parameters: tuple[Typed, ...],
    bodies: tuple[Callable[[tuple[Typed, ...]], Typed], ...],
) -> None:
    """With `#[modulo(f)]`, the results need only be equal after `f`.

    With `#[tried_on(g)]`, the arguments go through `g` first, which makes them meet what the function asks of them.
    """
    random = Random(0)
    arguments = tuple(_argument(context, each, random_seed(random)) for each in parameters)
    if suited := function.attributes.get("tried_on"):
        arguments = tuple(context.call(suited, *arguments).parts())
    results = [body(arguments) for body in bodies]
    if normal_form := function.attributes.get("modulo"):
        results = [context.call(normal_form, result) for result in results]
    plain, other = results
    if plain.type != other.type or not context.call("==", plain, other).words[0].constant:
        hint = "if that holds only for some values of a type T, declare `fn example(T: type …, seed: Int) -> T`"
        raise context.error(f"the body `{name}` of `{function.name}` does not give what the plain one does", hint)


def _argument(context: Context, parameter: Typed, seed: int) -> Typed:
    """A random value, but for the words of the parameter that are known."""
    if not parameter.type.is_data or parameter.is_constant:
        return parameter
    pairs = zip(parameter.words, sample(context, parameter.type, seed).words, strict=True)
    return Typed(parameter.type, tuple(drawn if word.constant is None else word for word, drawn in pairs))
