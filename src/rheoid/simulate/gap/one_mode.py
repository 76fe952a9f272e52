"""`tridiagonal`'s elimination for one mode, on tuples: a block of five then stays in registers."""

from typing import TypeAlias

from rheoid.measurements import Array
from rheoid.simulate.gap.grid import Grid
from rheoid.simulate.gap.lean import inner

Five: TypeAlias = tuple[float, float, float, float, float]
ZERO = (0.0, 0.0, 0.0, 0.0, 0.0)


@inner
def factorise_one(g: Grid, diagonal: Array, columns: Array, rows: Array, upper: Array) -> None:
    u0 = u1 = u2 = u3 = u4 = ZERO
    for i in range(len(rows)):
        block, column, inward = diagonal[i], _get(columns, i), g.inward[i] * g.diffusivities[0]
        a = _add(_add(_get(block, 0), -column[0], u4), inward, u0)
        b = _add(_add(_get(block, 1), -column[1], u4), inward, u1)
        c = _add(_add(_get(block, 2), -column[2], u4), inward, u2)
        d = _add(_add(_get(block, 3), -column[3], u4), inward, u3)
        e = _add(_get(block, 4), -column[4], u4)
        for _ in range(5):  # Gauss-Jordan, turning the block so that the pivot is always first
            p = 1 / a[0]
            top = a[1] * p, a[2] * p, a[3] * p, a[4] * p, p
            a, b, c, d, e = _clear(b, top), _clear(c, top), _clear(d, top), _clear(e, top), top
        row, outward = _get(rows, min(i + 1, len(rows) - 1)), g.outward[i] * g.diffusivities[0]
        u0, u1, u2 = _up(a, row, outward), _up(b, row, outward), _up(c, row, outward)
        u3, u4 = _up(d, row, outward), _up(e, row, outward)
        _put_block(block, a, b, c, d, e)
        _put_block(upper[i], u0, u1, u2, u3, u4)


@inner
def solve_one(
    g: Grid, inverse: Array, columns: Array, upper: Array, given: Array, x: Array
) -> None:
    v = ZERO
    for i in range(len(x)):
        diffusing = _add(
            _get(given, i), g.inward[i] * g.diffusivities[0], (v[0], v[1], v[2], v[3], 0.0)
        )
        v = _times(inverse[i], _add(diffusing, -v[4], _get(columns, i)))
        _put(x, i, v)
    for i in range(len(x) - 2, -1, -1):
        v = _add(_get(x, i), -1.0, _times(upper[i], v))
        _put(x, i, v)


@inner
def _get(a: Array, i: int) -> Five:
    return a[i, 0], a[i, 1], a[i, 2], a[i, 3], a[i, 4]


@inner
def _put(a: Array, i: int, v: Five) -> None:
    a[i, 0], a[i, 1], a[i, 2], a[i, 3], a[i, 4] = v


@inner
def _put_block(block: Array, a: Five, b: Five, c: Five, d: Five, e: Five) -> None:
    _put(block, 0, a)
    _put(block, 1, b)
    _put(block, 2, c)
    _put(block, 3, d)
    _put(block, 4, e)


@inner
def _add(a: Five, f: float, b: Five) -> Five:
    return a[0] + f * b[0], a[1] + f * b[1], a[2] + f * b[2], a[3] + f * b[3], a[4] + f * b[4]


@inner
def _clear(r: Five, top: Five) -> Five:
    return _add((r[1], r[2], r[3], r[4], 0.0), -r[0], top)


@inner
def _up(r: Five, row: Five, w: float) -> Five:
    return _add((-w * r[0], -w * r[1], -w * r[2], -w * r[3], 0.0), r[4], row)


@inner
def _dot(m: Array, j: int, v: Five) -> float:
    return (m[j, 0] * v[0] + m[j, 1] * v[1]) + (m[j, 2] * v[2] + m[j, 3] * v[3] + m[j, 4] * v[4])


@inner
def _times(m: Array, v: Five) -> Five:
    return _dot(m, 0, v), _dot(m, 1, v), _dot(m, 2, v), _dot(m, 3, v), _dot(m, 4, v)
