"""Put a record on an even grid that is no finer than its harmonics need."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import make_interp_spline

from rheoid.measurements import Array

BOXES = 6  # moving averages in the filter against aliasing


@dataclass(frozen=True)
class Grid:
    """Signals, a column each, after `BOXES` moving averages of `width` original steps."""

    time: Array
    values: Array
    width: int = 1

    @property
    def step(self) -> float:
        return float(np.ptp(self.time) / (len(self.time) - 1))

    def gain(self, frequencies: Array) -> Array:
        """What the averages left of each frequency."""
        cycles = frequencies * self.step / (2 * np.pi)
        return (np.sinc(cycles) / np.sinc(cycles / self.width)) ** BOXES

    def since(self, start: float) -> "Grid":
        kept = self.time >= start
        return Grid(self.time[kept], self.values[kept], self.width)


def even_times(time: Array) -> Array:
    index = np.arange(len(time))
    return np.polyval(np.polyfit(index, time, 1), index)


def resampled(time: Array, values: Array) -> Grid:
    even = np.linspace(time[0], time[-1], len(time))
    # A spline through two samples that nearly coincide would magnify their noise.
    apart = np.append(True, np.diff(time) > np.median(np.diff(time)) / 3)
    return Grid(even, make_interp_spline(time[apart], values[apart], k=3)(even))


def thinned(grid: Grid, step: float) -> Grid:
    """With steps no longer than `step`, for a grid that has not been thinned."""
    width = max(1, int(step / grid.step))
    columns = np.column_stack([grid.time, grid.values])
    kernel = np.ones(1)
    for _ in range(BOXES):
        kernel = np.convolve(kernel, np.full(width, 1 / width))
    windows = np.lib.stride_tricks.sliding_window_view(columns, len(kernel), axis=0)
    columns = windows[::width] @ kernel
    return Grid(columns[:, 0], columns[:, 1:], width)
