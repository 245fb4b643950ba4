"""Tells the passes that merge independent work which words follow from different shares, and so must stay apart."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import reduce
from operator import or_

from pairc.isa import Port, size_of

from .. import ir
from ..ir.structure import Block, Function, Op, Resolver, Value, Words

# Sets of shares are bit masks. Each word of a secret has as many bits as it has shares.
Shares = tuple[int, ...]
# Whether some operands must not enter one computation.
Apart = Callable[[Sequence[Words]], bool]
_WHOLE_SECRETS, _MASKS = 1, 2


class Separation:
    """Follows shares through a program. Until `follow` is called there are none, and nothing must stay apart.

    A pass keeps a function's parameters, so they name it through all its forms.
    """

    def __init__(self, resolver: Resolver) -> None:
        self._resolver = resolver
        # The mask of all the shares of each word of a secret.
        self._secrets: list[int] = []
        self._ports: list[Shares] = []
        # By a function's parameters: the shares that they hold in each of its calls.
        self._contexts: dict[Words, dict[Shares, None]] = defaultdict(dict)
        self._results: dict[tuple[Function, Shares], Shares] = {}

    def follow(self, program: Function, inputs: Sequence[Port], streamed: Collection[str]) -> None:
        """The program takes the words of those `inputs` that are not `streamed`."""
        whole_secrets = [port for port in inputs if port.secret and not port.random and port.shares == 1]
        masks = [port for port in inputs if port.random]
        # Secrets that arrive whole count as one share, and the masks as the other, so that no pass takes a mask off.
        if whole_secrets and masks:
            self._secrets.append(_WHOLE_SECRETS | _MASKS)
        arguments: Shares = ()
        for port in inputs:
            if whole_secrets and masks and port in (*whole_secrets, *masks):
                self._ports.append((_MASKS if port.random else _WHOLE_SECRETS,) * port.words)
            else:
                self._ports.append(self._new_shares(port))
            if port.name not in streamed:
                arguments += self._ports[-1]
        if self._secrets:
            self._enter(program, arguments)

    def within(self, function: Function) -> Apart:
        flows = []
        for arguments in list(self._contexts.get(function.body.parameters, ())):
            flows.append(dict[Value, int]())
            self._block(function.body, arguments, flows[-1])

        def apart(operands: Sequence[Words]) -> bool:
            for shares in flows:
                sets = {_union([shares.get(word, 0) for word in words]) for words in operands}
                if len(sets) > 1 and any(map(self._is_partial, sets)):
                    return True
            return False

        return apart

    def _new_shares(self, port: Port) -> Shares:
        if port.shares == 1:
            return (0,) * port.words
        first, size = _union(self._secrets).bit_length(), size_of(port.type)
        starts = range(first, first + port.words, port.shares)
        self._secrets += [(1 << port.shares) - 1 << start for start in starts]
        return tuple(1 << starts[word] + share for share in range(port.shares) for word in range(size))

    def _is_partial(self, shares: int) -> bool:
        """Whether they are some shares of a secret, but not all."""
        return any(shares & secret not in (0, secret) for secret in self._secrets)

    def _enter(self, function: Function, arguments: Shares) -> Shares:
        if (function, arguments) not in self._results:
            for each in (*map(self._resolver.resolve, function.alternatives), function):
                self._contexts[each.body.parameters][arguments] = None
                self._results[function, arguments] = self._block(each.body, arguments, {})
        return self._results[function, arguments]

    def _block(self, block: Block, arguments: Shares, shares: dict[Value, int]) -> Shares:
        shares.update(zip(block.parameters, arguments, strict=True))
        for op in block.ops:
            results = self._op(op, tuple(shares.get(word, 0) for word in op.arguments), shares)
            shares.update(zip(op.results, results, strict=True))
        return tuple(shares.get(word, 0) for word in block.yields)

    def _op(self, op: Op, arguments: Shares, shares: dict[Value, int]) -> Shares:
        width = len(op.results)
        match op:
            case ir.If():
                first, second = (self._block(side, (), shares) for side in op.blocks)
                return _merged(first, second)
            case ir.Iteration():
                return self._iteration(op, arguments[len(op.controls) :], shares)
            case ir.Receive():
                return self._ports[op.port]
            # A callee that sees just one set of shares has nothing to keep apart.
            case ir.Call() if len({*arguments} - {0}) > 1 or op.has_effects:
                return self._enter(op.callee, arguments)
            case ir.Conversion() | ir.Conjugate() | ir.Linear(factor=ir.Factor(imaginary=0)):
                return tuple(_union(arguments[word::width]) for word in range(width))
            case ir.Select() | ir.Get() | ir.Put():
                steering, choices = arguments[0], arguments[1:]
                size = len(op.entry) if isinstance(op, ir.Put) else width
                return tuple(steering | _union(choices[word % size :: size]) for word in range(width))
            case ir.Scale():
                return tuple(word | arguments[-1] for word in arguments[:-1])
            case ir.Declassify():
                return (0,) * width
        return (_union(arguments),) * width

    def _iteration(self, op: ir.Iteration, carried: Shares, shares: dict[Value, int]) -> Shares:
        """Runs the body until the carried words gain no more shares."""
        given: Shares = (0,)
        if isinstance(op, ir.StreamLoop):
            given = sum((self._ports[each.port] for each in op.inputs), ())
        while True:
            following = _merged(carried, self._block(op.body, given + carried, shares))
            if following == carried:
                return carried
            carried = following


def _merged(first: Shares, second: Shares) -> Shares:
    return tuple(map(or_, first, second))


def _union(sets: Sequence[int]) -> int:
    return reduce(or_, sets, 0)
