"""What the name of a constant or a type stands for, and which file a qualifier such as `curves.` names."""

from ..errors import CompileError
from . import syntax
from .context import Context
from .modules import Access, Module, place


def find(context: Context, name: str, scope: Module | None = None) -> syntax.Declaration | None:
    """The declaration that the current file means by a name; or by `scope.name`.

    A file's own names hide those that it uses, and a private name of the library hides nothing.
    """
    user = context.module
    owners = (scope or user).owners(name)
    for access in (Access.OPEN, Access.TOLERATED):
        candidates = [owner.names[name] for owner in owners if user.access(owner, name) is access]
        if candidates:
            warn_of_choice(context, candidates[0], candidates[1:])
            return candidates[0]
    return None


def warn_of_choice(context: Context, chosen: syntax.Declaration, others: list[syntax.Declaration]) -> None:
    """Warn if the declaration is private to the library, or if only the order of `use`s put it before the others."""
    user, owner, name = context.module, context.modules.of(chosen), chosen.name
    if user.is_library:
        return
    if user.access(owner, name) is Access.TOLERATED:
        hint = "copy what you need of it; or write `use private …;` to accept that it may change"
        context.warn(f"`{name}` is private to the library", hint)
        return
    for other in others:
        rival = context.modules.of(other)
        if owner is not user and owner.is_rival(rival):
            message = f"`{name}` is declared in both {owner.path.name} and {rival.path.name}; the first is taken"
            notes = (("this one is taken", place(chosen)), ("and not this one", place(other)))
            hint = f"say which, as in `{_qualifier(user, owner)}.{name.removeprefix('.')}`"
            context.modules.warn(CompileError(message, context.origin(), hint if name.isidentifier() else None, notes))
            return


def _qualifier(user: Module, owner: Module) -> str:
    paths = [path for path, (first, *others) in user.qualifiers.items() if owner in first.visible and not others]
    nearest = min(paths, key=lambda path: (user.qualifiers[path][0].visible[owner], len(path)), default=None)
    return ".".join(nearest or [owner.path.stem])


def private_owner(context: Context, name: str, scope: Module | None = None) -> Module | None:
    """A file in sight that declares the name and keeps it to itself."""
    for module in (scope or context.module).visible:
        if context.module.access(module, name) is not Access.DENIED:
            continue
        if any(isinstance(node, syntax.Declaration) and node.name == name for node in module.declarations):
            return module
    return None


def private_name(context: Context, name: str, owner: Module) -> CompileError:
    return context.error(f"`{name}` is private to {owner.path.name}", "add it to that file's `export`")


def named_file(context: Context, node: syntax.Node) -> Module | None:
    """The used file that a node names. A variable, a constant or a type of that name comes first."""
    user, path = context.module, syntax.dotted(node)
    if path not in user.qualifiers or context.variable(path[0]):
        return None
    if any(path[0] in each.names and user.access(each, path[0]) is not Access.DENIED for each in user.visible):
        return None
    files = set(user.qualifiers[path])
    if len(files) > 1:
        # A whole path comes before the ending of another.
        files = {each for each in files if not any(each in user.qualifiers[other] for other in _longer(user, path))}
    if len(files) != 1:
        raise context.error(f"`{'.'.join(path)}` names several of the files that are used", "write its folder too")
    return files.pop()


def _longer(user: Module, path: tuple[str, ...]) -> list[tuple[str, ...]]:
    return [other for other in user.qualifiers if other[1:] == path]


def declaration_of(context: Context, node: syntax.Node) -> syntax.Declaration | None:
    """What a plain or a qualified name stands for."""
    if isinstance(node, syntax.Name):
        return find(context, node.name)
    if isinstance(node, syntax.Member) and (scope := named_file(context, node.target)):
        return find(context, node.name, scope)
    return None
