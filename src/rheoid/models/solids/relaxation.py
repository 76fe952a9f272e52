"""One implicit step of a Maxwell arm at finite strain, in closed form.

The arm's spring feels b = F V^-1 F^T, where V is what has flowed. Over a step in which it relaxes
by an `amount`, the time over the relaxation time, V becomes V + amount C, scaled to unit
determinant (Shutov, Landgraf and Ihlemann, Comput. Methods Appl. Mech. Eng. 265, 213, 2013). That
lowers tr b for any amount above zero, so an energy that rises with tr b can only be dissipated.

`first` and `second` are tr b and tr b^-1 before the arm relaxes.
"""

from rheoid.models.solids.tensors import Sym, added, determinant, scaled

MOST = 20.0  # the log of the amount: beyond it nothing is left of the stress


def relaxed(flowed: Sym, amount: float, stretch: Sym) -> Sym:
    """The new V, given C."""
    mixed = added(scaled(1 / (1 + amount), flowed), amount / (1 + amount), stretch)
    return scaled(determinant(mixed) ** (-1 / 3), mixed)


def remaining(first: float, second: float, amount: float) -> tuple[float, float]:
    """tr b - 3 after the arm relaxes, and its derivative by the log of the amount."""
    top = first + amount * (2 * second + 3 * amount)
    bottom = 1 + amount * (first + amount * (second + amount))
    scale = bottom ** (-2 / 3)
    slope = 2 * second + 6 * amount - 2 / 3 * top * top / bottom
    return max(top * scale - 3, 0.0), min(amount * scale * slope, 0.0)
