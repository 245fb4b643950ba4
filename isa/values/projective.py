"""Points of three coordinates. Tools differ on what the third means, and the curve's equation tells which."""

from .curves import ZERO, Weierstrass, curve_of
from .signature import PointType, size_of

PROJECTIVE, JACOBIAN = "projective, (x/z, y/z)", "Jacobian, (x/z², y/z³)"


def affine(point: PointType, words: list[int], is_projective: bool = False) -> list[int]:
    """The words of x and y. Raises `ValueError`, with a message that goes on from the name of the value."""
    curve, degree = curve_of(point), size_of(point.coordinate)
    plane, last = words[: 2 * degree], words[2 * degree :]
    # (0, 0) stands for infinity only where there is no z to say otherwise.
    if last == [1] + [0] * (degree - 1) and any(plane):
        return plane
    if curve is None:
        if point.model == "weierstrass" and not any(words[:degree] + last):
            return list(point.identity)
        raise ValueError(f"must have z = 1, since the image does not tell the equation of {point.name}")
    if max(words) >= curve.p:
        raise ValueError("has a coordinate that is not below the modulus")
    x, y, z = curve.coordinates(words)
    if z == ZERO:
        if not isinstance(curve, Weierstrass):
            raise ValueError("has z = 0, which no point of an Edwards curve has")
        # Infinity is (0 : y : 0) if projective, and (t² : t³ : 0) if Jacobian.
        if is_projective or x == ZERO or curve.product(y, y) == curve.product(curve.product(x, x), x):
            return list(point.identity)
        raise ValueError("has z = 0, like infinity, but not its x and y: write infinity, or z = 1 for the point (x, y)")

    scale = curve.inverse(z)
    square = curve.product(scale, scale)
    readings = {PROJECTIVE: (curve.product(x, scale), curve.product(y, scale))}
    if isinstance(curve, Weierstrass) and not is_projective:
        readings[JACOBIAN] = (curve.product(x, square), curve.product(y, curve.product(square, scale)))
    points = {reading for reading in readings.values() if curve.contains(*reading)}
    if not points:
        raise ValueError(f"is not on the curve of {point.name} if it is {', or if '.join(readings)}")
    if len(points) > 1:
        raise ValueError(
            f"is ambiguous: it is one point if {PROJECTIVE}, and another if {JACOBIAN}; give x and y alone"
        )
    return curve.words(*points.pop())
