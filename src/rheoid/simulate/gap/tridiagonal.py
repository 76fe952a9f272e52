"""The block-tridiagonal system of an implicit step.

Diffusion joins each component to itself in the next cell. The velocity of a face drives the cell
beyond it (`columns`), and feels that cell's stress (`rows`). So the blocks off the diagonal are
diagonal but for one column or row, and eliminating a cell costs one small inverse.
"""

from typing import TypeAlias

from rheoid.measurements import Array
from rheoid.simulate.gap.grid import Grid
from rheoid.simulate.gap.lean import inner
from rheoid.simulate.gap.one_mode import factorise_one, solve_one

# A tuple's length is part of its type, so the loops for two modes are unrolled.
Size: TypeAlias = tuple[int, ...]
TWO, ANY = (0,) * 9, (0,)


@inner
def factorise(g: Grid, diagonal: Array, columns: Array, rows: Array, upper: Array) -> None:
    """Replace `diagonal` by its pivots' inverses, and put their multipliers in `upper`."""
    if len(g.moduli) == 1:
        factorise_one(g, diagonal, columns, rows, upper)
    elif len(g.moduli) == 2:
        _factorise(g, diagonal, columns, rows, upper, TWO)
    else:
        _factorise(g, diagonal, columns, rows, upper, ANY)


@inner
def solve(g: Grid, inverse: Array, columns: Array, upper: Array, given: Array, x: Array) -> None:
    """Divide `given`, which is overwritten, by the factorised matrix."""
    if len(g.moduli) == 1:
        solve_one(g, inverse, columns, upper, given, x)
    elif len(g.moduli) == 2:
        _solve(g, inverse, columns, upper, given, x, TWO)
    else:
        _solve(g, inverse, columns, upper, given, x, ANY)


@inner
def _factorise(g: Grid, d: Array, columns: Array, rows: Array, upper: Array, size: Size) -> None:
    last = 4 * (len(size) // 4 if len(size) > 1 else len(g.moduli))
    for i in range(len(d)):
        if i:
            for j in range(last + 1):
                for k in range(last + 1):
                    d[i, j, k] -= columns[i, j] * upper[i - 1, last, k]
            for j in range(last):
                weight = g.inward[i] * g.diffusivities[j]
                for k in range(last + 1):
                    d[i, j, k] += weight * upper[i - 1, j, k]
        for p in range(last + 1):  # Gauss-Jordan, in place
            pivot = 1 / d[i, p, p]
            d[i, p, p] = 1.0
            for k in range(last + 1):
                d[i, p, k] *= pivot
            for j in range(last + 1):
                if j != p:
                    factor, d[i, j, p] = d[i, j, p], 0.0
                    for k in range(last + 1):
                        d[i, j, k] -= factor * d[i, p, k]
        if i + 1 < len(d):
            for j in range(last + 1):
                felt = d[i, j, last]
                for k in range(last):
                    diffusing = d[i, j, k] * g.outward[i] * g.diffusivities[k]
                    upper[i, j, k] = felt * rows[i + 1, k] - diffusing
                upper[i, j, last] = felt * rows[i + 1, last]


@inner
def _solve(
    g: Grid, inverse: Array, columns: Array, upper: Array, given: Array, x: Array, size: Size
) -> None:
    last = 4 * (len(size) // 4 if len(size) > 1 else len(g.moduli))
    for i in range(len(x)):
        if i:
            face, inward = x[i - 1, last], g.inward[i]
            for k in range(last):
                given[i, k] += inward * g.diffusivities[k] * x[i - 1, k] - columns[i, k] * face
            given[i, last] -= columns[i, last] * face
        for j in range(last + 1):
            x[i, j] = _product(inverse, i, j, given, i, last)
    for i in range(len(x) - 2, -1, -1):
        for j in range(last + 1):
            x[i, j] -= _product(upper, i, j, x, i + 1, last)


@inner
def _product(a: Array, i: int, j: int, x: Array, at: int, last: int) -> float:
    """Row j of block i times x[at], a mode at a time to shorten the chain of sums."""
    total = a[i, j, last] * x[at, last]
    for m in range(last // 4):
        k = 4 * m
        early = a[i, j, k] * x[at, k] + a[i, j, k + 1] * x[at, k + 1]
        total += early + (a[i, j, k + 2] * x[at, k + 2] + a[i, j, k + 3] * x[at, k + 3])
    return total
