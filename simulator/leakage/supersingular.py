"""Finds the inputs that are points of a supersingular curve, so that valid ones can be drawn.

To an image, such a point is only a record of two elements of a binary or ternary field, with a check. So each curve
over the prime field is tried against that check.
"""

import random

from msgspec import structs

from pairc.isa import AnyMachine, ArrayType, FieldType, Image, PaircError, PointType, RecordType, Signature, Type, parts

from ..host import check_inputs
from ..inputs import Values
from .chunks import values
from .sampling import samples


def with_curves(machine: AnyMachine, image: Image) -> Signature:
    """The program's signature, with the type of a point for each such record."""
    signature, field = image.program.signature, machine.field_types[0].arithmetic if machine.units else None
    if field is None:
        return signature
    inputs = []
    for port in signature.inputs:
        for type_ in dict.fromkeys([port.type, *(_on_curve(port.type, b) for b in range(field.characteristic))]):
            sample = next(samples(type_, random.Random(0)))
            try:
                check_inputs(machine, image, {port.name: [sample] if port.address is None else sample})
            except PaircError:
                continue
            port = structs.replace(port, type=type_)
            break
        inputs.append(port)
    return Signature(tuple(inputs), signature.outputs)


def default_points(signature: Signature, defaults: Values) -> Values:
    """Valid values in place of the ones in these inputs, since such a curve has no generator to offer."""
    drawn = {}
    for port in signature.inputs:
        if port.name in defaults and _has_curve(port.type):
            drawn[port.name] = next(values(port, defaults[port.name], random.Random(port.name)))
    return drawn


def _on_curve(type_: Type, b: int) -> Type:
    match type_:
        case RecordType(fields=((_, FieldType() as x), (_, FieldType()))):
            return PointType(type_.name, x, "weierstrass", identity=(), b=(b,))
        case RecordType():
            return structs.replace(type_, fields=tuple((name, _on_curve(part, b)) for name, part in type_.fields))
        case ArrayType():
            return structs.replace(type_, element=_on_curve(type_.element, b))
    return type_


def _has_curve(type_: Type) -> bool:
    if isinstance(type_, PointType):
        return not type_.identity
    return any(_has_curve(part) for part, _ in parts(type_))
