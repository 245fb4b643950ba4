"""Objects of other libraries as plain values. They are known by their shape, so none of those is imported."""

import operator
from typing import Any

from .refusals import refusal
from .signature import ExtensionType, FieldType, WordType, base_field

_PLAIN = (str, list, tuple, dict, int, bytes, float)


def plain(value: Any) -> object:
    """A number, a list or bytes for an object that stands for one. Anything else stays as it is."""
    if type(value) in _PLAIN or isinstance(value, int | type):
        return value
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if hasattr(value, "tolist"):  # numpy's arrays and scalars
        return value.tolist()
    if isinstance(value, range):
        return list(value)
    if hasattr(value, "__index__"):
        return operator.index(value)
    if is_field_element(value) and hasattr(value, "n"):  # py_ecc's FQ
        return value.n
    if hasattr(value, "to_be_bytes"):  # arkworks's scalars
        return int.from_bytes(value.to_be_bytes())
    if hasattr(value, "to_compressed_bytes"):  # and its points
        return bytes(value.to_compressed_bytes())
    if hasattr(value, "__bytes__"):
        return bytes(value)
    return value


def is_field_element(value: object) -> bool:
    """Whether it is like py_ecc's, which know their modulus."""
    return hasattr(value, "field_modulus")


def check_field(type_: FieldType | WordType | ExtensionType, value: Any, name: str) -> None:
    if is_field_element(value) and not isinstance(type_, WordType) and value.field_modulus != base_field(type_).modulus:
        message = f"is an element of another field than {type_.name}: its modulus is {value.field_modulus:#x}"
        raise refusal(name, message, "give int(…) of it, if the number is meant")


def coefficients(type_: ExtensionType, value: Any, name: str) -> object:
    """Those of py_ecc's FQ2; or of its FQ12, as the two halves of a tower. Anything else is made plain.

    An FQ12 is a polynomial in w modulo w¹² − 2a·w⁶ + a² + 1. So w⁶ = a + u, where u² = −1, and the coefficients of
    wⁱ and wⁱ⁺⁶ make one in Fp2. The even powers of w are the lower half, and the odd ones the upper.
    """
    if not (is_field_element(value) and hasattr(value, "coeffs")):
        return plain(value)
    check_field(type_, value, name)
    numbers = [int(each) for each in value.coeffs]
    if len(numbers) != 12:
        return numbers
    p = value.field_modulus
    a = -int(value.modulus_coeffs[6]) * pow(2, -1, p)
    powers = [[(low + a * high) % p, high] for low, high in zip(numbers[:6], numbers[6:], strict=True)]
    return [powers[0::2], powers[1::2]]
