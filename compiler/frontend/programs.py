"""A program's body between its ports."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from pairc import isa

from ..ir.structure import Block, Function, Resolver, Value, Words
from . import streams, syntax, wire
from .assignments import value_of
from .calls import Calls
from .context import Context
from .filling import check_output, unfilled
from .guards import guard, guard_streamed_array
from .ledger import Masks
from .overloads import evaluate_type
from .types import Array, Meta, Record, Stream, Type, Typed
from .validity import has_checks


@dataclass
class Entry:
    """A program as IR. The function takes and yields the words of the ports that are not streamed, in order.

    The ports have no addresses yet; a port is streamed if its name is in `streamed`. `resolver` follows the
    references in the function, and in all that it calls.
    """

    function: Function
    resolver: Resolver
    inputs: list[isa.Port]
    outputs: list[isa.Port]
    streamed: set[str] = field(default_factory=set)
    input_types: list[Type] = field(default_factory=list)
    # Where rewrites could not share work, and why.
    remarks: list[str] = field(default_factory=list)


def port_type(context: Context, parameter: syntax.Parameter) -> Type:
    type_ = evaluate_type(context, parameter.type)
    context.activation.location = parameter.location
    if not (type_.element if isinstance(type_, Stream) else type_).is_data:
        raise context.error(f"an input or output cannot be {type_}", "an integer that is given at run time is a Word")
    return type_


def elaborate_program(
    context: Context, calls: Calls, program: syntax.Program, stream_from: int, guarded: bool = True
) -> Entry:
    """Fixed arrays of at least `stream_from` words are streamed. Unless `guarded`, every input is trusted."""
    verdict_ports = {each.name: len(program.outputs) for each in program.inputs if each.untrusted and guarded}
    with context.entering(program.name, program):
        types: dict[str, Type] = {}
        ports: tuple[list[isa.Port], list[isa.Port]] = ([], [])
        for is_output, parameters in enumerate((program.inputs, program.outputs)):
            for number, parameter in enumerate(parameters):
                type_ = port_type(context, parameter)
                if parameter.name in types:
                    raise context.error(f"two inputs or outputs are named `{parameter.name}`")
                if isinstance(type_, Stream) or (isinstance(type_, Array) and type_.size >= stream_from):
                    verdict_port = verdict_ports.get(parameter.name)
                    type_ = Stream(type_.element, type_.length, parameter.name, number, bool(is_output), verdict_port)
                types[parameter.name] = context.sized(type_)
                port = _port(context, parameter, type_, bool(is_output))
                ports[is_output].append(replace(port, untrusted=parameter.name in verdict_ports))
        context.masked_inputs = tuple(port.random or port.shares > 1 for port in ports[0])
        raw = {
            each.name: tuple(map(Value, wire.raw_domains(context, types[each.name])))
            for each in program.inputs
            if not isinstance(types[each.name], Stream)
        }
        masked: list[bool] = []
        for parameter, is_masked in zip(program.inputs, context.masked_inputs, strict=True):
            masked += [is_masked] * len(raw.get(parameter.name, ()))
        body = partial(_body, context, program, types, raw, verdict_ports)
        function = entry_function(calls, context, program.name, list(raw.values()), body, tuple(masked))
    streamed = {name for name, type_ in types.items() if isinstance(type_, Stream)}
    if verdict_ports:
        name = "verdict_"
        while name in types:
            name += "_"
        ports[1].append(isa.Port(name, isa.BoolType(), verdict=True))
        streamed.add(name)
    input_types = [types[each.name] for each in program.inputs]
    return Entry(function, context.deferred, *ports, streamed, input_types, calls.remarks(function))


def entry_function(
    calls: Calls, context: Context, name: str, inputs: list[Words], body: Callable[[], Words], masked: Masks = None
) -> Function:
    origin = context.origin()
    block, emitted = calls.function_body(0, lambda: Block(sum(inputs, ()), context.body.ops, body()), masked)
    return Function(name, tuple(map(len, inputs)), block, origin, emitted.namings)


def shared_type(type_: Type) -> Type | None:
    """What a record marked `shares` stands for: its first generic argument."""
    if isinstance(type_, Record) and "shares" in type_.declaration.attributes and type_.arguments:
        whole = type_.arguments[0].type
        return whole.type if isinstance(whole, Meta) else None
    return None


def _holds_shares(type_: Type) -> bool:
    return any(shared_type(part) or _holds_shares(part) for part in set(type_.parts))


def _port(context: Context, parameter: syntax.Parameter, type_: Type, is_output: bool) -> isa.Port:
    element = type_.element if isinstance(type_, Stream) else type_
    whole = shared_type(element)
    if is_output and whole:
        raise context.error("an output cannot be in shares")
    if not whole and isinstance(element, Record) and "shares" in element.attributes:
        hint = "name the type that is shared first, as in `record Shares<T, W>`"
        context.warn(f"the host does not split `{parameter.name}`, since {element} stands for no type", hint)
    if not is_output and not whole and _holds_shares(element):
        hint = "make each an input of its own, or a stream of them"
        context.warn(f"the host splits only a whole input, so `{parameter.name}` takes its shares as given", hint)
    if is_output and parameter.qualifier not in (None, "secret"):
        raise context.error(f"an output cannot be {parameter.qualifier}")
    if parameter.untrusted and parameter.qualifier == "random":
        raise context.error("a `random` input cannot be `untrusted`", "the driver draws it, so it is always valid")
    if parameter.untrusted and (whole or _holds_shares(element)):
        hint = "the check would put them together; check the value in a program of its own first"
        raise context.error("an input in shares cannot be `untrusted`", hint)
    if parameter.qualifier == "random" and (isinstance(type_, Stream) or has_checks(context, whole or element)):
        raise context.error(f"the host cannot draw a random {type_}", "it draws field elements, Words and Bools")
    port = isa.Port(
        name=parameter.name,
        type=wire.describe(context, whole or element, on_wire=True),
        length=type_.length if isinstance(type_, Stream) else None,
        secret=parameter.qualifier is not None,
        random=parameter.qualifier == "random",
        shares=len(element.parts) if whole else 1,
    )
    if port.words != len(wire.raw_domains(context, element)):
        raise context.error(f"the shares of {whole} must each have the words that the host sees of it")
    return port


def _body(
    context: Context,
    program: syntax.Program,
    types: dict[str, Type],
    raw: dict[str, Words],
    verdict_ports: dict[str, int],
) -> Words:
    with context.scope():
        for parameter in program.inputs:
            context.activation.location = parameter.location
            name, type_ = parameter.name, types[parameter.name]
            if name in verdict_ports and not isinstance(type_, Stream):
                guard(context, type_, raw[name], verdict_ports[name])
            elif name in verdict_ports and isinstance(type_, Stream) and type_.length:
                guard_streamed_array(context, type_)
        for parameter in program.inputs:
            context.activation.location = parameter.location
            name, type_ = parameter.name, types[parameter.name]
            context.declare(name, wire.take(context, type_, raw[name]) if name in raw else Typed(type_))
        outputs = {each.name: unfilled(context, types[each.name], is_output=True) for each in program.outputs}
        context.activation.scopes[-1].update(outputs)
        if context.run(program.body) is not None:
            raise context.error("a program does not `return`", "assign its outputs")
        words: Words = ()
        for parameter in (*program.inputs, *program.outputs):
            context.activation.location = parameter.location
            type_, output = types[parameter.name], outputs.get(parameter.name)
            if isinstance(type_, Stream):
                wanted = streams.ENDLESS if type_.length is None else type_.length
                if (
                    context.body.positions.get(type_) != wanted
                    and (output or type_.length is None)
                    and not context.errors
                ):
                    context.report(context.error(f"the stream `{parameter.name}` is not visited to its end"))
            elif output:
                check_output(context, parameter.name, output, type_)
                words += wire.give(context, value_of(output))
        return words
