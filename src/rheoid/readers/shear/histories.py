"""Tests recorded against time: waveforms and start-ups."""

from collections.abc import Mapping

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Array, Measurement, Startup, Waveform
from rheoid.readers.meaning import motion
from rheoid.readers.meaning.clock import MOST_LOST, clocked
from rheoid.readers.meaning.facts import facts, other
from rheoid.readers.meaning.parts import Part
from rheoid.readers.shear import sweeps

_STRETCH = 300_000  # Rows from the middle of a long record: enough to compare two columns by.


def history(part: Part) -> Measurement:
    time = part.shape("time")
    rate = part.shape("shear_rate") if _gives(part, "shear_rate", "strain") else None
    # A constant rate beside an oscillating stress is only the rate's amplitude.
    waves = part.has("stress") and motion.oscillates(part.shape("stress"))
    # Under stress control the sample may drift faster than it oscillates.
    if waves and (rate is None or motion.reverses(rate) or motion.oscillates(rate - rate.mean())):
        return waveform(part, {})
    strain = part.shape("strain") if rate is None else motion.integral(rate, time)
    if not waves and motion.is_steady(time, strain, rate):
        return _startup(part)
    flow = part.has("viscosity") or "flow" in part.title.lower()
    # Less than half a cycle also has another rate in each row, and must not pass for a flow curve.
    if (
        rate is not None
        and not motion.reverses(rate)
        and sweeps.is_swept(rate)
        and (flow or not (part.has("angular_frequency") or motion.is_arc(strain, rate)))
    ):
        return sweeps.flow_curve(part)
    if not part.has("stress") or (flow and not waves):
        return other(part, "its shear rate is neither held nor swept, and it is not a waveform")
    return waveform(part, {})


def _gives(part: Part, quantity: str, alternative: str) -> bool:
    """Whether to take the motion from `quantity`, rather than from a fuller `alternative`."""
    if not part.candidates(quantity):
        return False
    return part.has(quantity, 1 - MOST_LOST) or not part.has(alternative)


def _compare_strain_and_rate(part: Part, time: Array, oscillating: bool) -> None:
    """Settle a missing unit of strain by the shear rate, or report that the two disagree."""
    if not (part.has("strain", 0.5) and part.has("shear_rate", 0.5)):
        return
    strain, rate = part.column("strain"), part.column("shear_rate")
    if rate.unit is not None and rate.scale is None:
        return
    rows = slice(max(0, (len(time) - _STRETCH) // 2), (len(time) + _STRETCH) // 2)
    time = time[rows]
    travelled = motion.thinned(motion.integral(part.shape("shear_rate")[rows], time))
    travelled *= rate.scale.factor if rate.scale else 1
    time = motion.thinned(time)
    # In an oscillation, a small offset of the rate would otherwise grow into a drift.
    drift = [time - time[0]] if oscillating and motion.reverses(part.shape("shear_rate")) else []
    (ratio, *_), misfit = motion.fit(part.shape("strain")[rows], travelled, *drift)
    if misfit > 0.3:
        return
    if strain.scale and not 0.8 < (times := abs(ratio) * strain.scale.factor) < 1.25:
        part.note(
            "columns_disagree",
            f"{part.source.file}: the strain in {strain.label} is about {float(f'{times:.1g}'):g} "
            f"times what the shear rate in {rate.label} gives. Check the units of both, and of "
            "time, and correct them with --column.",
        )
    for unit, size, meaning in (("-", 1, "a fraction"), ("%", 100, "in percent")):
        if strain.unit is None and 0.8 < abs(ratio) / size < 1.25:
            part.si("shear_rate")  # The verdict rests on its unit, which may itself be assumed.
            part.settle("strain", unit)
            part.note(
                "unit_settled",
                f"{part.source.file}: {strain.label} has no unit; the shear rate in {rate.label} "
                f"shows that it is {meaning}.",
            )


def waveform(part: Part, reported: Mapping[str, float]) -> Waveform:
    measured = _gives(part, "strain", "shear_rate")
    part, time = clocked(part, "strain" if measured else "shear_rate", "stress")
    if measured:
        _compare_strain_and_rate(part, time, oscillating=True)
        strain = part.si("strain")
    else:
        strain = motion.smooth_integral(part.si("shear_rate"), time)
        part.note(
            "strain_integrated",
            f"{part.source.file}: there is no strain column, so the shear rate is integrated.",
        )
    return Waveform(
        time=time,
        strain=strain,
        stress=part.si("stress"),
        angular_frequency=_stated_frequency(part),
        reported=reported,
        **facts(part),
    )


def _stated_frequency(part: Part) -> float | None:
    """A frequency with no unit is left unused: the record itself shows its period."""
    if part.knows("angular_frequency"):
        part.si("angular_frequency")
        return part.level("angular_frequency")
    return part.hints.angular_frequency


def _startup(part: Part) -> Startup:
    measured = _gives(part, "shear_rate", "strain")
    part, time = clocked(part, "shear_rate" if measured else "strain", sweeps.response(part))
    _compare_strain_and_rate(part, time, oscillating=False)
    rate = part.si("shear_rate") if measured else _rate_from_strain(time, part.si("strain"))
    stress = sweeps.stress(part, rate)
    late = motion.under_way(motion.integral(rate, time))
    for name, values in (("shear rate", rate), ("stress", stress)):
        if np.median(values[late]) == 0:
            raise InputError(
                f"{part.place}: this looks like a start-up, but its {name} is zero in most of the "
                "usable rows. Check its columns for damaged numbers, or export the test again."
            )
    # Shear the other way round is the same flow.
    rate, stress = rate * np.sign(np.median(rate[late])), stress * np.sign(np.median(stress[late]))
    speed = rate / np.median(rate[late])
    start = _start(part, time, speed, stress)
    if time[0] == start and 0.03 < speed[0] < 0.5 and stress[0] > 0.03 * np.median(stress[late]):
        part.note(
            "not_from_rest",
            f"{part.place}: the sample is already flowing, at {stress[0]:.3g} Pa, when the step "
            "begins. It is taken as a start-up from rest, which its first moments are not.",
        )
    kept = time >= start
    return Startup(
        time=time[kept] - start, shear_rate=rate[kept], stress=stress[kept], **facts(part)
    )


def _rate_from_strain(time: Array, strain: Array) -> Array:
    rate, late = np.gradient(strain, time), motion.under_way(strain)
    (slope, intercept), _ = motion.fit(strain[late], time[late] - time[0])
    if slope == 0 or np.std(rate[late]) < 0.02 * abs(slope):
        return rate
    # Too noisy to differentiate: the rate is the line's slope, from where it leaves the rest.
    rest = (strain[0] - intercept) / slope
    resting = (time - time[0] < rest) & (rest > 0.02 * np.ptp(time))
    return np.where(resting, 0.0, slope)


def _start(part: Part, time: Array, speed: Array, stress: Array) -> float:
    """When shearing began, on the file's clock. `speed` is the rate over its steady value."""
    first, step = float(time[0]), float(time[1] - time[0])
    resting = np.flatnonzero(speed[: np.argmax(speed > 0.5)] < 0.01)
    if len(resting):
        return float(time[resting[-1]])
    logarithmic = 0 < first / step < 3 * time[-2] / (time[-1] - time[-2]) and time[-1] > 10 * first
    evenly = time[-1] - time[-2] < 3 * step
    if first <= 0 or first <= 3 * step or (logarithmic and not evenly):
        return min(first, 0.0)
    if part.has("strain", 0.5):  # The strain so far says for how long, whatever its unit.
        strain = part.shape("strain")
        late = motion.under_way(strain)
        elapsed = strain[0] / motion.fit(strain[late], time[late] - first)[0][0]
        if -step < elapsed < min(1.1 * first, np.ptp(time)):
            return 0.0 if elapsed > 0.9 * first else first - max(float(elapsed), 0.0)
    start = 0.0
    if abs(stress[0]) < 0.1 * stress.max() or first > np.ptp(time):
        # Back to zero stress along the first step, but by no more than that step.
        rise = stress[1] - stress[0]
        start = first - step * (float(np.clip(stress[0] / rise, 0, 1)) if rise > 0 else 1.0)
    part.note(
        "start_assumed",
        f"{part.place}: the record begins at {first:g} s, and shearing is taken to have begun at "
        f"{start:g} s. If it did not, add a first row with that time and zero rate and stress.",
    )
    return start
