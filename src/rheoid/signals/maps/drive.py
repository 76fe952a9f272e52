"""Find what drove a record: its three tones, their fundamental, and the controlled signal."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len

from rheoid.errors import InputError
from rheoid.measurements import Array, Control
from rheoid.signals.maps.tones import is_valid

FEWEST_PERIODS = 3.9  # four, less what a file may lack at its ends
HIGHEST_TONE = 100
WEAKEST = 0.03  # a tone of the input, relative to the strongest
SLIP = 0.2  # radians that a tone may slip from its harmonic over the record
EQUAL = 1.02  # amplitudes within this ratio were set to be equal


@dataclass(frozen=True)
class Drive:
    control: Control
    fundamental: float
    tones: tuple[int, int, int]


@dataclass(frozen=True)
class Sines:
    """Steady sines fitted to a signal, and the RMS that they leave, relative to the signal's."""

    frequencies: Array
    sizes: Array
    misfit: float
    step: Array  # of Gauss-Newton, towards better frequencies


def sines(time: Array, values: Array, frequencies: Array) -> Sines:
    span = np.ptp(time)
    centred = time - time.mean()
    taper = np.cos(np.pi * centred / span)
    waves = np.exp(1j * np.outer(centred, frequencies)) * taper[:, None]
    design, target = np.column_stack([waves.real, waves.imag, taper]), values * taper
    fit = _solve(design, target)
    amplitudes = fit[: len(frequencies)] - 1j * fit[len(frequencies) : -1]
    residual = target - design @ fit
    slopes = -(waves * amplitudes).imag * centred[:, None] / span / (np.abs(amplitudes) + 1e-300)
    step = _solve(np.hstack([slopes, design]), residual)[: len(frequencies)]
    step = np.clip(step / (np.abs(amplitudes) + 1e-300), -1, 1) / span
    mean = target @ taper / (taper @ taper)
    misfit = np.linalg.norm(residual) / np.linalg.norm(target - mean * taper)
    return Sines(frequencies, np.abs(amplitudes), float(misfit), step)


def find_drive(
    name: str, time: Array, signals: dict[Control, Array], control: Control | None
) -> Drive:
    """From evenly spaced samples. Only the ratios of the frequencies identify the tones."""
    fits = {each: _strongest(time, signals[each]) for each in ([control] if control else signals)}
    purest = min(fits.values(), key=lambda fit: fit.misfit)
    if control is None:
        both = {each: sines(time, values, purest.frequencies) for each, values in signals.items()}
        # Noise can make the input the less pure signal, but a response is seldom level.
        control = min(both, key=lambda each: (not _level(both[each]), both[each].misfit))
        purest = both[control] if _level(both[control]) else purest
    count = int(np.sum(purest.sizes > WEAKEST * purest.sizes.max()))
    if purest.misfit > 0.4:
        raise InputError(
            f"{name}: the {control} is not a sum of three steady tones, or the record is too short "
            "to tell them apart. Record at least 4 periods of a three-tone test's fundamental."
        )
    if count < 3:
        raise InputError(
            f"{name}: the {control} shows {('a single tone', 'two tones')[count - 1]}, and MAPS "
            "needs three. Drive tones such as 5, 6 and 9 for at least 4 finely sampled periods, "
            "or analyse a single tone as LAOS."
        )
    return Drive(control, *_harmonics(name, purest, float(np.ptp(time))))


def _level(fit: Sines) -> bool:
    return bool(fit.sizes.max() < EQUAL * fit.sizes.min() and fit.misfit < 0.4)


def _strongest(time: Array, values: Array) -> Sines:
    span, size = np.ptp(time), next_fast_len(4 * len(time))
    level = values - np.polynomial.Polynomial.fit(time, values, 1)(time)
    spectrum = np.abs(np.fft.rfft(level * np.hanning(len(time)), size))
    frequencies = 2 * np.pi * np.fft.rfftfreq(size, time[1] - time[0])
    slowest = 3 * 2 * np.pi / span  # anything slower is drift
    spectrum[frequencies < slowest] = 0
    found = []
    for _ in range(3):
        found.append(frequencies[np.argmax(spectrum)])
        spectrum[np.abs(frequencies - found[-1]) < 2.5 * 2 * np.pi / span] = 0
    fit = sines(time, values, np.sort(found))
    for _ in range(3):
        fit = sines(time, values, np.maximum(fit.frequencies + fit.step, slowest))
    return fit


def _harmonics(name: str, fit: Sines, span: float) -> tuple[float, tuple[int, int, int]]:
    for highest in range(3, HIGHEST_TONE + 1):
        whole = np.round(fit.frequencies * highest / fit.frequencies[-1])
        weights = whole * fit.sizes**2
        fundamental = float(weights @ fit.frequencies / (weights @ whole))
        if np.abs(fit.frequencies - whole * fundamental).max() * span < SLIP:
            break
    else:
        listed = ", ".join(f"{each:.4g}" for each in fit.frequencies)
        raise InputError(
            f"{name}: the tones at {listed} rad/s share no fundamental, or the record is too "
            "short to show it. Drive whole multiples of one frequency for at least 4 periods."
        )
    tones = int(whole[0]), int(whole[1]), int(whole[2])
    periods = span * fundamental / (2 * np.pi)
    if periods < FEWEST_PERIODS:
        raise InputError(
            f"{name}: the record is too short to hold 4 periods of a fundamental that its tones "
            "share. Record at least 4, and 8 if the sample ages or the test starts from rest."
        )
    if not is_valid(tones):
        raise InputError(
            f"{name}: with the tones {tones}, different triplets fall on the same harmonic and "
            "cannot be told apart. Drive tones such as (5, 6, 9) or (1, 4, 16)."
        )
    return fundamental, tones


def _solve(design: Array, target: Array) -> Array:
    return np.linalg.lstsq(design.T @ design, design.T @ target, rcond=None)[0]
