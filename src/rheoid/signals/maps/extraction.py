"""From a raw three-tone record to its 3 linear and 19 third-order values, with errors."""

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import CONTROLS, Array, Complex, Control, Note, Waveform
from rheoid.measurements.arguments import one_of
from rheoid.signals.maps.channels import Channels
from rheoid.signals.maps.drive import Drive, find_drive, sines
from rheoid.signals.maps.floor import between_floor, empty_harmonics, stray_floor
from rheoid.signals.maps.grid import Grid, even_times, resampled, thinned
from rheoid.signals.maps.interpolation import modulus_at
from rheoid.signals.maps.lines import Lines, fit_lines, settled
from rheoid.signals.maps.orders import CLEAR, order_notes
from rheoid.signals.maps.tones import cubic_inputs, triplets

BEYOND = 10  # harmonics fitted above the third order's highest, to judge the floor there
RESOLUTION = 1e-7  # of the largest response: nothing smaller is believed
MOST_DISTORTION = 0.1  # of the input, in RMS
FAST_AGEING = 0.5


def extract(waveform: Waveform, control: Control | None = None) -> Channels:
    """The tones, and the `control` unless it is given, are found from the signals."""
    grid, drive, count = _prepare(waveform, control)
    lines = fit_lines(settled(grid, drive, count), drive, count)
    tones, rows = drive.tones, np.array(drive.tones) - 1
    periods = lines.span * drive.fundamental / (2 * np.pi)
    given, response = lines.values.T
    distortion = np.linalg.norm(np.delete(given, rows)) / np.linalg.norm(given[rows])
    if distortion > MOST_DISTORTION:
        raise InputError(
            f"{waveform.name}: the {drive.control} holds {distortion:.0%} at harmonics other than "
            f"the tones {tones}. Drive three tones only, slowly enough for the instrument."
        )
    linear = response[rows] / given[rows]

    def floor(probes: Complex) -> Array:
        return between_floor(lines.between, np.abs(probes) ** 2, count, periods)

    own = np.column_stack([floor(probes) * lines.spread for probes in lines.probes.T])
    relative = np.sqrt(own[rows] / np.abs(lines.values[rows]) ** 2)
    changes = np.abs(np.diff(lines.slopes[rows] / lines.values[rows]))[:, 0]
    chance = np.sum(relative**2, axis=1) * (lines.slope_spread / lines.spread)[rows]
    changes *= changes > 4 * np.sqrt(chance)
    # An ageing sample lags its own present state by about a radian of each tone.
    lag = changes / (np.pi * periods * np.array(tones))
    channels = triplets(tones).sum(1) - 1
    cubic = np.linalg.norm(response[channels]) / np.linalg.norm(response[rows])
    doubt = np.sqrt(np.sum(relative**2, axis=1) + lag**2 + cubic**2)
    transfer, transfer_errors = _transfer(drive, np.arange(1.0, count + 1), linear, doubt)
    transfer[rows], transfer_errors[rows] = linear, 0

    # Noise is judged after the same subtraction, since noise in the input may have been felt.
    between, _ = _transfer(drive, lines.between, linear, doubt)
    noise = floor(lines.probes[:, 1] - between * lines.probes[:, 0])
    rest = response - transfer * given
    variance = noise * lines.spread + (RESOLUTION * np.abs(response[rows]).max()) ** 2
    variance += transfer_errors**2 * np.maximum(np.abs(given) ** 2 - 2 * own[:, 0], 0)
    power = np.abs(rest) ** 2 / 2
    power[rows] = np.abs(response[rows]) ** 2 / 2
    notes = order_notes(tones, power, variance)
    random = np.sqrt(variance[channels])
    variance += stray_floor(tones, power, variance, np.abs(transfer))
    linear_errors = np.sqrt(variance[rows] / np.abs(given[rows]) ** 2 + np.abs(lag * linear) ** 2)
    variance += _unsteady(lines, rest, transfer, noise, changes.max()) ** 2

    inputs = cubic_inputs(tones, given[rows], triplets(tones))
    third = rest[channels] / inputs
    # The third order also mixes the input's distortion with its tones, and lags as they do.
    mixed = distortion * np.linalg.norm(rest[channels]) / 2
    lags = lag.max() * min(tones) / (channels + 1) + 3 * lag.max()
    # A fifth order too faint for the empty harmonics is still to the third as that is to the first.
    clear = (power * (power > CLEAR * variance))[channels]
    fifth = 2 * np.sqrt(clear.sum() / power[rows].sum())
    third_errors = np.sqrt(
        (variance[channels] + mixed**2) / np.abs(inputs) ** 2
        + (lags**2 + fifth**2 + 3 * np.mean(relative[:, 0] ** 2)) * np.abs(third) ** 2
    )
    empty = empty_harmonics(tones, count) - 1
    ageing = float(2 * changes.max())
    if ageing > FAST_AGEING:
        message = (
            f"The linear response changes by {ageing:.0%} within the record, and the values are "
            "those of its middle. Raise the fundamental or record fewer periods."
        )
        notes.append(Note("fast_ageing", message))
    return Channels(
        control=drive.control,
        fundamental=drive.fundamental,
        tones=tones,
        amplitudes=given[rows],
        linear=linear,
        linear_errors=linear_errors * (1 + 1j),
        third=third,
        third_errors=third_errors * (1 + 1j),
        time=lines.time,
        empty=float(np.sqrt(np.mean(power[empty] / variance[empty]))),
        ageing=ageing,
        notes=tuple(notes),
        span=lines.span,
        random=random / np.abs(inputs) / third_errors,
    )


def _prepare(waveform: Waveform, control: Control | None) -> tuple[Grid, Drive, int]:
    """The input and the response on an even grid, their drive, and how many harmonics to fit."""
    name, time = waveform.name, waveform.time - waveform.time[0]
    if control is not None:
        one_of(f"{name}: the control", control, CONTROLS)
    values = np.column_stack([waveform.strain, waveform.stress])
    if len(time) < 100 or not np.ptp(values, axis=0).all():
        raise InputError(
            f"{name}: the record is too short, or its strain or stress never changes. Export the "
            "raw waveform of at least 4 periods of the fundamental."
        )
    grid = resampled(time, values)
    drive = find_drive(
        name, grid.time, {"strain": grid.values[:, 0], "stress": grid.values[:, 1]}, control
    )
    order = [0, 1] if drive.control == "strain" else [1, 0]
    # Times that only look uneven, having been rounded, fit the input better when made even.
    even, frequencies = even_times(time), drive.fundamental * np.array(drive.tones)
    stated, evened = (sines(each, values[:, order[0]], frequencies).misfit for each in (time, even))
    is_even = np.abs(time - even).max() < grid.step and evened <= 1.01 * stated + 1e-9
    grid = Grid(even, values[:, order]) if is_even else Grid(grid.time, grid.values[:, order])

    period, highest = 2 * np.pi / drive.fundamental, 3 * max(drive.tones)
    count = min(highest + BEYOND, round(period / grid.step) // 2 - 1)
    needed = 2 * highest + 8 if is_even else 6 * highest
    if period / grid.step < needed - 1e-6:
        raise InputError(
            f"{name}: the record is too coarse, at {period / grid.step:.0f} points a period. "
            f"The tones {drive.tones} need {needed}: sample faster or lower the fundamental."
        )
    widest = int(np.argmax(np.diff(time)))
    if not is_even and time[widest + 1] - time[widest] > period / highest:
        raise InputError(
            f"{name}: the record has a gap after {waveform.time[widest]:.6g} s that hides the "
            "highest harmonic. Give an unbroken part of at least 4 periods."
        )
    return thinned(grid, period / (2.4 * count)), drive, count


def _transfer(
    drive: Drive, harmonics: Array, linear: Complex, doubt: Array
) -> tuple[Complex, Array]:
    """The linear response at any harmonic, and its error, from that at the tones."""
    moduli = linear if drive.control == "strain" else 1 / linear
    tones = np.array(drive.tones, dtype=float)
    values, errors = modulus_at(harmonics, tones, moduli, doubt * np.abs(moduli), inertia=True)
    if drive.control == "strain":
        return values, errors
    # Near a resonance the modulus may be far smaller than its estimate.
    size = np.abs(values)
    return 1 / values, errors / size / np.maximum(size - errors, size / 4)


def _unsteady(lines: Lines, rest: Complex, transfer: Complex, noise: Array, change: float) -> Array:
    """The error of a harmonic that changes faster than the sample does, as ringing would."""
    slopes = np.abs(lines.slopes[:, 1] - transfer * lines.slopes[:, 0])
    proven = np.maximum(slopes - 3 * np.sqrt(noise * lines.slope_spread), 0)
    # A third-order compliance goes as the fourth power of the linear one.
    unexplained = 2 * np.maximum(proven - 4 * change * np.abs(rest), 0)
    curved = 0.1 * proven * np.minimum(proven / (np.abs(rest) + 1e-300), 1)
    return np.hypot(unexplained, curved)
