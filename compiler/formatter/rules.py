"""The layout of each rule of the grammar. A rule that has no method here is its parts, with spaces between them."""

from collections.abc import Callable, Sequence

from ..frontend.concrete import Branch, Leaf
from . import lists
from .comments import surroundings
from .layout import (
    JOINT,
    NEW_LINE,
    SPACE,
    Break,
    Layout,
    flat_text,
    group,
    hanging,
    indented,
    spans_lines,
    split_trailing,
)
from .lists import Item

Node = Branch | Leaf

# A type, an index or a short list of up to so many characters is never broken.
SHORT = 30
_TIGHT_RULES = ("path", "exported", "attribute", "member", "call", "intrinsic", "unary", "negative", "stream_type")
_CLOSER_OF = {"(": ")", "[": "]", "{": "}", "<": ">", "::<": ">"}
_ASSIGNMENTS = ("=", "+=", "-=", "*=")
_LEVELS = ("||", "&&", "== != < <= > >=", "<< >>", "+ - ++", "* / %", "**")
_LEVEL_OF = {operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()}


def _text(node: Node) -> str | None:
    return node.text if isinstance(node, Leaf) else None


def _rule(node: Node) -> str | None:
    return node.rule if isinstance(node, Branch) else None


def _children(node: Node) -> list[Node]:
    """Less the optional parts that are left out."""
    assert isinstance(node, Branch)
    return [child for child in node.children if isinstance(child, Leaf) or child.children]


def _place(nodes: Sequence[Node], *texts: str) -> int:
    """Of the first token that is one of these; or else the end."""
    return next((place for place, node in enumerate(nodes) if _text(node) in texts), len(nodes))


def _level(node: Node) -> int | None:
    """How tightly a binary operator binds."""
    return _LEVEL_OF[_text(_children(node)[1]) or ""] if _rule(node) == "binary" else None


def _entries(nodes: Sequence[Node]) -> list[Node]:
    return [node for node in nodes if _text(node) != ","]


def _is_plain(node: Node) -> bool:
    return _rule(node) in ("number", "name") or (_rule(node) == "unary" and _is_plain(_children(node)[1]))


def _unbroken_if_short(layout: Layout) -> Layout:
    body, trailing = split_trailing(layout)
    text = flat_text(body, SHORT)
    return layout if text is None else [text, *trailing]


class Rules:
    def __init__(self, tree: Branch) -> None:
        self._tree = tree
        self._around = surroundings(tree)

    def file(self) -> Layout:
        *declarations, end = self._tree.children
        assert isinstance(end, Leaf)
        return [*self._on_lines(declarations), self._line_before(end), *self._around[end].before]

    def _layout(self, node: Node) -> Layout:
        if isinstance(node, Leaf):
            return [*self._around[node].before, node.text, *self._around[node].after]
        fallback = self._tight if node.rule in _TIGHT_RULES else self._statement
        method: Callable[[list[Node]], Layout] = getattr(self, f"_{node.rule}", fallback)
        return method(_children(node))

    def _lines_before(self, node: Node) -> int:
        while isinstance(node, Branch):
            node = _children(node)[0]
        return self._around[node].lines

    def _line_before(self, node: Node) -> Break:
        return Break(lines=self._lines_before(node) or 1)

    # Ways to join parts.

    def _tight(self, nodes: Sequence[Node]) -> Layout:
        return [part for node in nodes for part in self._layout(node)]

    def _spaced(self, nodes: Sequence[Node]) -> Layout:
        layout: Layout = []
        for place, node in enumerate(nodes):
            clings = _text(node) in (",", ";", ":", ".", "..") or _rule(node) in ("generics", "arguments")
            if place and not clings and _text(nodes[place - 1]) not in (".", ".."):
                layout.append(" ")
            layout += self._layout(node)
        return layout

    def _statement(self, nodes: Sequence[Node]) -> Layout:
        sign = _place(nodes, *_ASSIGNMENTS)
        if sign >= len(nodes) - 1:
            return self._spaced(nodes)
        *value, end = nodes[sign + 1 :]
        return [*self._spaced(nodes[: sign + 1]), *hanging(*self._spaced(value)), *self._layout(end)]

    def _on_lines(self, nodes: Sequence[Node]) -> Layout:
        layout: Layout = []
        for node in nodes:
            layout += [self._line_before(node)] * bool(layout) + self._layout(node)
        return layout

    def _items(self, nodes: Sequence[Node]) -> list[Item]:
        items: list[Item] = []
        for node in nodes:
            if isinstance(node, Leaf) and node.text == ",":
                items[-1].comments = self._around[node].before + self._around[node].after
            else:
                items.append(Item(self._layout(node), self._lines_before(node)))
        return items

    def _list(self, nodes: Sequence[Node], items: list[Item] | None = None) -> Layout:
        """`nodes` begin and end with the brackets."""
        opener, *inside, closer = nodes
        assert isinstance(closer, Leaf)
        if len(inside) == 1 and _rule(inside[0]) == "parameters":
            inside = _children(inside[0])
        fills = closer.text == "]" and all(map(_is_plain, _entries(inside)))
        items = items or self._items(inside)
        return lists.bracketed(self._layout(opener), items, closer.text, self._around[closer], fills)

    def _head_and_list(self, nodes: Sequence[Node]) -> Layout:
        start = _place(nodes, *_CLOSER_OF)
        return self._tight(nodes[:start]) + self._list(nodes[start:])

    def _within(self, opener: Node, inside: Layout, edge: Break, closer: Node) -> Layout:
        assert isinstance(closer, Leaf)
        return lists.enclosed(self._layout(opener), inside, edge, closer.text, self._around[closer])

    # Declarations.

    def _export(self, nodes: list[Node]) -> Layout:
        keyword, *names, end = nodes
        listed = [" ", *lists.unbracketed(self._items(names))] if names else []
        return [*self._layout(keyword), *listed, *self._layout(end)]

    def _generic_member_constant(self, nodes: list[Node]) -> Layout:
        end = _place(nodes, ">") + 1
        return [*self._layout(nodes[0]), *self._generics(nodes[1:end]), " ", *self._statement(nodes[end:])]

    def _attributed(self, nodes: list[Node], declaration: Callable[[list[Node]], Layout]) -> Layout:
        """Attributes may share the line of a declaration that takes only one."""
        if _rule(nodes[0]) != "attributes":
            return group(*declaration(nodes))
        attributes, layout = _children(nodes[0]), Layout()
        for attribute, following in zip(attributes, [*attributes[1:], nodes[1]], strict=True):
            layout += [*self._layout(attribute), NEW_LINE if self._lines_before(following) else SPACE]
        return group(*layout, *group(*declaration(nodes[1:])))

    def _record(self, nodes: list[Node]) -> Layout:
        def declaration(nodes: list[Node]) -> Layout:
            brace = _place(nodes, "{")
            return [*self._spaced(nodes[:brace]), " ", *self._list(nodes[brace:])]

        return self._attributed(nodes, declaration)

    def _signature(self, nodes: list[Node]) -> tuple[Layout, list[Node]]:
        """As far as the end of the parameters, and the nodes that are left."""
        start, end = _place(nodes, "("), _place(nodes, ")") + 1
        return self._spaced(nodes[:start]) + self._list(nodes[start:end]), nodes[end:]

    def _function(self, nodes: list[Node]) -> Layout:
        def declaration(nodes: list[Node]) -> Layout:
            # Side by side, the operator `<` and the bracket of its generics would be `<<`.
            is_less = _text(_children(nodes[1])[0]) == "<" and _rule(nodes[2]) == "generics"
            head, rest = self._signature(nodes[2:])
            name = [*self._spaced(nodes[:2]), *[" "] * is_less]
            return name + head + self._with_body(rest)

        alternatives = [node for node in nodes if _rule(node) == "alternative"]
        layout = self._attributed(nodes[: len(nodes) - len(alternatives)], declaration)
        for alternative in alternatives:
            keyword, *rest = _children(alternative)
            layout += [self._line_before(alternative), *group(*self._layout(keyword), *self._with_body(rest))]
        return layout

    def _with_body(self, nodes: list[Node]) -> Layout:
        """What follows the parameters, or an `or`."""
        *head, body = nodes
        condition = self._layout(head.pop()) if head and _rule(head[-1]) == "condition" else []
        layout: Layout = [" ", *self._spaced(head)] if head else []
        if _rule(body) == "outer_block":
            return layout + self._clause_and_block(condition, body)
        sign, value, end = _children(body)
        if condition:
            layout += group(*indented(SPACE, *condition))
        if _level(value) is None:
            formula = hanging(*self._layout(value))
        else:
            formula = group(*indented(SPACE, *self._chain(_children(value), nest=list)))
        return [*layout, " ", *self._layout(sign), *formula, *self._layout(end)]

    def _clause_and_block(self, clause: Layout, block: Node) -> Layout:
        """If the clause needs a line of its own, so does the brace, which sets it off from the statements."""
        return (group(*indented(SPACE, *clause), SPACE) if clause else [" "]) + self._layout(block)

    def _program(self, nodes: list[Node]) -> Layout:
        def declaration(nodes: list[Node]) -> Layout:
            head, (arrow, *outputs, body) = self._signature(nodes)
            clause = [*self._layout(arrow), " ", *self._list(outputs)]
            if spans_lines(clause):
                return [*head, " ", *clause, " ", *self._layout(body)]
            return head + self._clause_and_block(clause, body)

        return self._attributed(nodes, declaration)

    def _test(self, nodes: list[Node]) -> Layout:
        keyword, name, *parameters, body = nodes
        listed = [" ", *self._list(parameters)] if parameters else []
        return group(*self._spaced([keyword, name]), *listed, " ", *self._layout(body))

    def _rewrite(self, nodes: list[Node]) -> Layout:
        def declaration(nodes: list[Node]) -> Layout:
            head, (pattern, arrow, replacement, *proviso, end) = self._signature(nodes)
            rule = group(SPACE, *self._layout(pattern), *group(SPACE, *self._spaced([arrow, replacement])))
            condition = group(SPACE, *self._spaced(proviso)) if proviso else []
            return [*head, *indented(*rule, *condition), *self._layout(end)]

        return self._attributed(nodes, declaration)

    def _microcode(self, nodes: list[Node]) -> Layout:
        keyword, opener, *inside, closer = nodes
        routines = [Branch("listed", inside[place : place + 2]) for place in range(0, len(inside), 2)]
        return [*self._layout(keyword), " ", *group(*self._block([opener, *routines, closer]))]

    def _generics(self, nodes: list[Node]) -> Layout:
        return _unbroken_if_short(self._list(nodes))

    _routine = _requirement = _head_and_list

    # Statements.

    def _block(self, nodes: list[Node]) -> Layout:
        """One statement may stay on the line of its braces. The group that decides this is the caller's."""
        opener, *statements, closer = nodes
        is_open = len(statements) > 1 or any(map(self._lines_before, statements))
        return self._within(opener, self._on_lines(statements), NEW_LINE if is_open else SPACE, closer)

    _outer_block = _block

    def _if(self, nodes: list[Node]) -> Layout:
        """All the branches of an `else if` are on one line, or none is."""
        layout: Layout = []
        while True:
            keyword, condition, block, *otherwise = nodes
            head = self._spaced([keyword, condition])
            layout += [*head, " "] if _level(condition) is None else group(*head, SPACE)
            layout += self._layout(block)
            if not otherwise:
                return group(*layout)
            word, branch = otherwise
            layout += [NEW_LINE if self._is_commented(block, word) else " ", *self._layout(word), " "]
            if _rule(branch) != "if":
                return group(*layout, *self._layout(branch))
            nodes = _children(branch)

    def _is_commented(self, block: Node, word: Node) -> bool:
        """Whether a comment ends a line between the two."""
        brace = _children(block)[-1]
        assert isinstance(brace, Leaf) and isinstance(word, Leaf)
        return spans_lines(self._around[brace].after + self._around[word].before)

    def _for(self, nodes: list[Node]) -> Layout:
        return group(*self._spaced(nodes))

    def _patterns(self, nodes: list[Node]) -> Layout:
        return lists.unbracketed(self._items(nodes))

    # Types and expressions.

    def _binary(self, nodes: list[Node]) -> Layout:
        return self._chain(nodes, nest=lambda terms: indented(*terms))

    def _chain(self, nodes: list[Node], nest: Callable[[Layout], Layout]) -> Layout:
        """A formula breaks before its loosest operators: where the author broke it, and where a line is full."""
        left, operator, right = nodes
        if _text(operator) == "**":
            return self._spaced(nodes)
        terms = [(operator, right)]
        while _level(left) == _LEVEL_OF[_text(operator) or ""]:
            left, operator, right = _children(left)
            terms.append((operator, right))
        layout: Layout = []
        for term in reversed(terms):
            layout += group(NEW_LINE if any(map(self._lines_before, term)) else SPACE, *self._spaced(term))
        return self._layout(left) + nest(layout)

    def _atom(self, nodes: list[Node]) -> Layout:
        """An expression in brackets."""
        opener, inside, closer = nodes
        layout = self._chain(_children(inside), nest=list) if _level(inside) is not None else self._layout(inside)
        return _unbroken_if_short(group(*self._within(opener, layout, JOINT, closer)))

    _type_argument = _atom

    def _index(self, nodes: list[Node]) -> Layout:
        return self._layout(nodes[0]) + self._atom(nodes[1:])

    def _instance(self, nodes: list[Node]) -> Layout:
        return self._layout(nodes[0]) + self._generics(nodes[1:])

    def _repeat(self, nodes: list[Node]) -> Layout:
        opener, item, semicolon, count, closer = nodes
        inside = [*self._tight([item, semicolon]), SPACE, *self._layout(count)]
        return _unbroken_if_short(group(*self._within(opener, inside, JOINT, closer)))

    def _arguments(self, nodes: list[Node]) -> Layout:
        """An array that is the only argument shares its lines with the call's brackets."""
        if len(nodes) == 3 and _rule(nodes[1]) == "array" and not any(map(self._lines_before, nodes[1:])):
            return self._tight(nodes)
        return self._tuple(nodes)

    _tuple = _generics

    def _array(self, nodes: list[Node]) -> Layout:
        rows, items = _entries(nodes[1:-1]), self._items(nodes[1:-1])
        if all(_rule(row) == "array" and item.lines for row, item in zip(rows, items, strict=True)):
            self._align(rows, items)
        return _unbroken_if_short(self._list(nodes, items))

    def _align(self, rows: list[Node], items: list[Item]) -> None:
        """Put the entries of a matrix in columns, if each row is plain enough for one line."""
        bodies = [split_trailing(item.layout) for item in items]
        if all(flat_text(body[-1:], lists.MATRIX_WIDTH) for body, _ in bodies):
            lines = lists.aligned([[self._layout(entry) for entry in _entries(_children(row)[1:-1])] for row in rows])
            for item, (body, trailing), line in zip(items, bodies, lines or (), strict=False):
                item.layout = [*body[:-1], line, *trailing]
