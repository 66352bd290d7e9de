"""The logarithm of a vector, with the same bits on every processor."""

from bosco.engine.jit.compiling import inlined
from bosco.engine.jit.vectors import Vector, split_exponent

LOG_2 = 0.6931471805599453


@inlined
def log(x: Vector) -> Vector:
    """The natural logarithm of positive lanes, by the series of atanh."""
    mantissa, exponent = split_exponent(x)
    z = (mantissa - 1.0) / (mantissa + 1.0)
    z2 = z * z
    z4 = z2 * z2
    # Two chains of half the length keep more of the processor busy than one.
    even = 2 / 1 + z4 * (2 / 5 + z4 * (2 / 9 + z4 * (2 / 13 + z4 * (2 / 17))))
    odd = 2 / 3 + z4 * (2 / 7 + z4 * (2 / 11 + z4 * (2 / 15 + z4 * (2 / 19))))
    return exponent * LOG_2 + z * (even + z2 * odd)
