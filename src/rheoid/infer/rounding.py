"""Numbers cut to the figures that are worth showing, or typing into an instrument."""

import math


def rounded(value: float, figures: int) -> float:
    return float(f"{value:.{figures}g}")


def rounded_down(value: float) -> float:
    """To two figures, so that a setting stays within its limit."""
    unit = 10.0 ** (math.floor(math.log10(value)) - 1)
    return rounded(math.floor(value / unit + 1e-9) * unit, 2)
