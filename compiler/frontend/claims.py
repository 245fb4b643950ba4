"""What the library claims of its own rules and bodies is the same for every program, so it is tried only once."""

from collections.abc import Iterable

from . import syntax
from .context import Context
from .types import Meta, Typed


def is_of_the_library(context: Context, declaration: syntax.Node, arguments: Iterable[Typed]) -> bool:
    """Whether no function of the user's can have a part in it."""
    files = {home for value in arguments for home in value.type.homes()} | {declaration.location.file}
    return all(context.modules.by_name[file].is_library for file in files)


def library_claim(context: Context, declaration: syntax.Node, arguments: Iterable[Typed]) -> list[object]:
    """A key for the cache, with all that such a declaration can see."""
    setting = [context.modules.library_digest, context.word, context.moduli, context.machine_parameters]
    return [*setting, declaration.location, *map(_spelt, arguments)]


def _spelt(value: Typed) -> str:
    """Fields of one name may have different moduli."""
    type_ = value.type.type if isinstance(value.type, Meta) else value.type
    moduli = sorted({scalar.domain.modulus for scalar in type_.scalars})
    return f"{type_} {moduli} {[word.constant is None or hex(word.constant) for word in value.words]}"
