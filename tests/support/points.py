"""Points of BLS12-381 from vectors and oracles, in the form that programs take and give."""

from functools import cache

from py_ecc import optimized_bls12_381 as bls
from py_ecc.bls.hash_to_curve import map_to_curve_G2

from .groups import Q, Z


def eip2537_numbers(text):
    return [int(text[start : start + 128], 16) for start in range(0, len(text), 128)]


def point_of(numbers):
    """From the two or four coefficients of x and y."""
    if not any(numbers):
        return "infinity"
    return dict(zip("xy", numbers if len(numbers) == 2 else (numbers[:2], numbers[2:]), strict=True))


def from_py_ecc(point):
    if bls.is_inf(point):
        return "infinity"
    return point_of([int(each) for axis in bls.normalize(point) for each in getattr(axis, "coeffs", [axis])])


@cache
def small_order_point_of_e2():
    """Its order is 13, a prefix of Z, so that a multiplication by Z passes through infinity."""
    z = -Z
    cofactor = (z**8 - 4 * z**7 + 5 * z**6 - 4 * z**4 + 6 * z**3 - 4 * z**2 - 4 * z + 13) // 9
    point = bls.multiply(map_to_curve_G2(bls.FQ2([1, 2])), Q * cofactor // 13**2)
    assert not bls.is_inf(point)
    assert bls.is_inf(bls.multiply(point, 13))
    return from_py_ecc(point)
