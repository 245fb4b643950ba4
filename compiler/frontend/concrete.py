"""The tree that loses nothing: each token as it is spelt, with the white space and the comments before it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field

from lark import Token, Tree

from .grammar import END, lark_parser


@dataclass(eq=False)
class Leaf:
    """`type` names a terminal of the grammar, and `gap` is all that stands between the token before and this."""

    type: str
    text: str
    gap: str


@dataclass(eq=False)
class Branch:
    rule: str
    children: list[Branch | Leaf] = field(default_factory=list)

    def leaves(self) -> Iterator[Leaf]:
        pending: list[Branch | Leaf] = [self]
        while pending:
            node = pending.pop()
            if isinstance(node, Leaf):
                yield node
            else:
                pending.extend(reversed(node.children))

    def __str__(self) -> str:
        return "".join(leaf.gap + leaf.text for leaf in self.leaves())


def parse_concrete(text: str) -> Branch:
    """The tree of a file that has no syntax error. Its last leaf has no text, and holds what follows the last token."""
    root = Branch("start")
    position = 0
    tree = lark_parser(keeps_tokens=True).parse(text, start="start")
    # A long sum leans to the left, so this does not recurse.
    pending: list[tuple[Branch, Tree[Token] | Token]] = [(root, child) for child in reversed(tree.children)]
    while pending:
        parent, node = pending.pop()
        if isinstance(node, Token):
            parent.children.append(Leaf(node.type, str(node), text[position : node.start_pos]))
            position = node.end_pos or 0
        else:
            branch = Branch(str(node.data))
            parent.children.append(branch)
            pending.extend((branch, child) for child in reversed(node.children))
    root.children.append(Leaf(END, "", text[position:]))
    return root
