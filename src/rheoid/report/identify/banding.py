"""The velocity profiles in the report of `identify`."""

from itertools import cycle

from rheoid.report.figures import OTHERS, VERMILION, Spec, axis, figure, line
from rheoid.results.banding import Profile


def velocities(profile: Profile) -> Spec:
    """A line for each time. A dashed one is in the second half of the times."""
    half = len(profile.time) // 2
    colours = cycle([VERMILION, *OTHERS][: max(half, 1)])
    traces = [
        line(f"{time:.3g} s", profile.position, row, colour, "solid" if i < half else "dash")
        for i, (time, row, colour) in enumerate(
            zip(profile.time, profile.velocity, colours, strict=False)
        )
    ]
    return figure(axis("Position across the gap"), axis("Velocity over the wall's peak"), traces)
