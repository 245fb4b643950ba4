"""`-D NAME=VALUE`: which constants it may set."""

from collections.abc import Mapping

from pairc.isa import did_you_mean

from ..errors import CompileError
from . import syntax
from .context import Context
from .modules import Module
from .parser import parse_expression

# With the constant's name, this names the text of its value, as if that were a file.
DEFINE_PREFIX = "-D "


def read_defines(context: Context, defines: Mapping[str, str]) -> dict[syntax.Constant, syntax.Node]:
    main = context.modules.load_main()
    values = {}
    for name, text in defines.items():
        constant = _settable(main, name)
        if constant in values:
            raise CompileError(f"-D sets `{constant.name}` twice")
        context.modules.add_text(DEFINE_PREFIX + name, text, main)
        values[constant] = parse_expression(text, DEFINE_PREFIX + name)
        first, *others = _rivals(main, name)
        if others:
            message = f"`{name}` is declared in both {first.path.name} and {others[0].path.name}; -D sets the first"
            context.modules.warn(CompileError(message, hint=f"say which, as in `-D {first.path.stem}.{name}=…`"))
    return values


def _owners(main: Module, name: str) -> list[Module]:
    *qualifier, last = name.split(".")
    scope = main.qualifiers.get(tuple(qualifier), [])[:1] if qualifier else [main]
    return [module for each in scope for module in each.visible if last in module.names]


def _rivals(main: Module, name: str) -> list[Module]:
    first, *others = [each for each in _owners(main, name) if _is_open(main, each, name)]
    return [first, *(other for other in others if first.is_rival(other))]


def _is_open(main: Module, owner: Module, name: str) -> bool:
    return not owner.is_library and (owner is main or not owner.keeps(name.rpartition(".")[2]))


def _settable(main: Module, name: str) -> syntax.Constant:
    """A constant of the user's own files. The library's formulas are right only for the constants that it has."""
    last, owners = name.rpartition(".")[2], _owners(main, name)
    for owner in sorted(owners, key=lambda each: not _is_open(main, each, name))[:1]:
        constant = owner.names[last]
        if not isinstance(constant, syntax.Constant):
            break
        if owner.is_library:
            raise CompileError(f"`{last}` is a constant of the library, which -D cannot set")
        if not _is_open(main, owner, name):
            raise CompileError(f"`{last}` is private to {owner.path.name}, so -D cannot set it")
        return constant
    known = [each.name for each in main.names.values() if isinstance(each, syntax.Constant)]
    raise CompileError(f"there is no `const {name}` for -D to set", hint=did_you_mean(name, known))
