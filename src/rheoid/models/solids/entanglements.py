"""The Edwards-Vilgis network in its principal true strains, and an implicit step of its slip.

Energy and stress are in units of N k T. `alpha` is the inextensibility and `eta` the looseness.
"""

import math

LAST = 0.1  # the slack, 1 - alpha^2 tr b, below which the energy goes on as its Taylor quadratic


def tautness(alpha: float, total: float) -> tuple[float, float, float]:
    """1 / slack at tr b = `total`, and its two derivatives by tr b."""
    square = alpha * alpha
    slack = 1 - square * total
    u = 1 / max(slack, LAST)
    beyond = max(LAST - slack, 0.0) * u
    return (
        u * (1 + beyond + beyond * beyond),
        square * u * u * (1 + 2 * beyond),
        2 * square * square * u * u * u,
    )


def response(
    alpha: float, eta: float, e1: float, e2: float
) -> tuple[float, float, float, float, float]:
    """Stresses 1 and 2 less stress 3, and their derivatives 11, 22 and 12, at constant volume."""
    x1 = math.exp(2 * e1)
    x2 = math.exp(2 * e2)
    x3 = 1 / (x1 * x2)
    p1 = 1 / (1 + eta * x1)
    p2 = 1 / (1 + eta * x2)
    p3 = 1 / (1 + eta * x3)
    square = alpha * alpha
    k = (1 + eta) * (1 - square)
    u, du, ddu = tautness(alpha, x1 + x2 + x3)
    links = k * (x1 * p1 + x2 * p2 + x3 * p3)
    slack = 1 - square * (x1 + x2 + x3)
    w = 1 / max(slack, LAST)
    shared = links * du - square * w * (1 + max(LAST - slack, 0.0) * w)
    s1, d1 = direction(x1, eta, k * u, shared)
    s2, d2 = direction(x2, eta, k * u, shared)
    s3, d3 = direction(x3, eta, k * u, shared)
    v1 = x1 - x3
    v2 = x2 - x3
    z1 = k * du * (x1 * p1 * p1 - x3 * p3 * p3)
    z2 = k * du * (x2 * p2 * p2 - x3 * p3 * p3)
    curvature = links * ddu - square * square * w * w
    return (
        s1 - s3,
        s2 - s3,
        2 * (d1 + d3 + (2 * z1 + curvature * v1) * v1),
        2 * (d2 + d3 + (2 * z2 + curvature * v2) * v2),
        2 * (d3 + z1 * v2 + z2 * v1 + curvature * v1 * v2),
    )


def direction(x: float, eta: float, taut: float, shared: float) -> tuple[float, float]:
    """The stress along a squared stretch x, and its derivative by ln x with the others held."""
    p = 1 / (1 + eta * x)
    stress = x * (taut * p * p + eta * p + shared)
    return stress, max(stress - eta * x * x * p * p * (2 * taut * p + eta), 0.0)


def slipped(alpha: float, eta: float, t1: float, t2: float, amount: float) -> tuple[float, float]:
    """The strains e for which e + amount * (the stress deviator at e) is the trial strain t."""
    e1 = t1
    e2 = t2
    for _ in range(100):
        s1, s2, h11, h22, h12 = response(alpha, eta, e1, e2)
        r1 = 2 * (e1 - t1) + e2 - t2 + amount * s1
        r2 = 2 * (e2 - t2) + e1 - t1 + amount * s2
        j11 = 2 + amount * h11
        j22 = 2 + amount * h22
        j12 = 1 + amount * h12
        both = max(j11 * j22 - j12 * j12, 1e-9 * j11 * j22)
        d1 = (j22 * r1 - j12 * r2) / both
        d2 = (j11 * r2 - j12 * r1) / both
        size = abs(d1) + abs(d2)
        e1 -= d1 / max(1.0, 2 * size)
        e2 -= d2 / max(1.0, 2 * size)
        if size < 1e-8:
            break
    return e1, e2
