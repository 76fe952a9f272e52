"""Principal axes by Jacobi rotations, which keep their digits when two values nearly meet."""

import math

from rheoid.models.solids.tensors import Mat, Sym, pushed, transposed

NEGLIGIBLE = 1e-14  # so that rounding alone does not turn the axes of two equal values


def axes(tensor: Sym) -> Mat:
    """The principal axes as rows, reached by turns of at most 45 degrees."""
    a = tensor
    q = (1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0)
    for _ in range(12):
        if a[3] == 0 and a[4] == 0 and a[5] == 0:
            break
        for _pair in range(3):
            t = 0.0
            if abs(a[3]) > NEGLIGIBLE * (abs(a[0]) + abs(a[1])):
                gap = (a[0] - a[1]) / 2
                t = a[3] / (abs(gap) + math.sqrt(gap * gap + a[3] * a[3]))
                if gap < 0:
                    t = -t
            co = 1 / math.sqrt(1 + t * t)
            si = t * co
            # Turn axes 1 and 2, then renumber so that the next pair comes first.
            a = (
                a[1] - t * a[3],
                a[2],
                a[0] + t * a[3],
                co * a[4] - si * a[5],
                co * a[5] + si * a[4],
                0.0,
            )
            q = (
                co * q[3] - si * q[0],
                co * q[4] - si * q[1],
                co * q[5] - si * q[2],
                q[6],
                q[7],
                q[8],
                co * q[0] + si * q[3],
                co * q[1] + si * q[4],
                co * q[2] + si * q[5],
            )
    return q


def along(q: Mat, a: Sym) -> tuple[float, float, float]:
    """A tensor's normal components along the axes."""
    b = pushed(q, a)
    return b[0], b[1], b[2]


def composed(q: Mat, first: float, second: float, third: float) -> Sym:
    """The tensor with these principal axes and values."""
    return pushed(transposed(q), (first, second, third, 0.0, 0.0, 0.0))
