"""Python's `math` in Fortran: the intrinsics, and in the subset itself what Fortran lacks."""

import math

_SAME = "sqrt exp log log10 sin cos tan asin acos atan atan2 sinh cosh tanh asinh acosh atanh erf"
INTRINSICS = {getattr(math, name): name for name in [*_SAME.split(), "hypot"]}
INTRINSICS |= {math.copysign: "sign", math.fabs: "abs"}
RESERVED = {*INTRINSICS.values(), "min", "max", "int", "dble", "floor", "modulo", "huge"}


def log2(x: float) -> float:
    return math.log(x) / math.log(2.0)


def log1p(x: float) -> float:
    return 2 * math.atanh(x / (2 + x)) if abs(x) < 0.5 else math.log(1 + x)


def expm1(x: float) -> float:
    return 2 * math.exp(x / 2) * math.sinh(x / 2) if abs(x) < 0.5 else math.exp(x) - 1


WRITTEN = {math.log2: log2, math.log1p: log1p, math.expm1: expm1}
