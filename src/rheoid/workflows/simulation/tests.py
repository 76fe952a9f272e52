"""The tests that can be simulated by name, and the settings that each takes."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from rheoid import simulate
from rheoid.errors import InputError
from rheoid.measurements import Array, Startup, Waveform
from rheoid.models import Fluid
from rheoid.signals import find_oscillation
from rheoid.simulate import Gap, Moduli, Response
from rheoid.simulate.arguments import positive

Numbers = Sequence[float]
Words = Sequence[str]


def _one(name: str, values: Numbers) -> float:
    if len(values) != 1:
        raise InputError(f"This test takes one {name}. Run it once for each.")
    return float(positive(name, values[0]))


def _times(fluid: Fluid, times: Numbers | None, rate: float = 0) -> Array:
    """Those given, or from well inside the fastest process to the end of the slowest."""
    if times:
        return np.array(times)
    shortest = 1 / max(1 / fluid.relaxation_times.min(), rate)
    return np.geomspace(shortest / 100, 15 * fluid.relaxation_times.max(), 300)


def _record(file: Path, column: Words, select: Words) -> Waveform | Startup:
    from rheoid.readers import read_all

    records = [
        each for each in read_all([file], column, select) if isinstance(each, Waveform | Startup)
    ]
    if len(records) != 1:
        raise InputError(
            f"{file.name}: holds {len(records)} waveforms or start-ups. Choose one with --select."
        )
    return records[0]


def _saos(fluid: Fluid, frequencies: Numbers | None = None) -> Moduli:
    times = fluid.relaxation_times
    return simulate.saos(
        fluid, frequencies or np.geomspace(0.01 / times.max(), 100 / times.min(), 60)
    )


def _rates(fluid: Fluid, rates: Numbers | None) -> Numbers | Array:
    return rates or np.geomspace(0.01, 1000, 51) / fluid.mean_relaxation_time


def _flow_curve(fluid: Fluid, rates: Numbers | None = None, gap: Gap | None = None) -> Response:
    return simulate.flow_curve(fluid, _rates(fluid, rates), gap=gap)


def _extension(fluid: Fluid, rates: Numbers | None = None) -> Response:
    return simulate.extension(fluid, _rates(fluid, rates))


def _startup(
    fluid: Fluid, rates: Numbers, times: Numbers | None = None, gap: Gap | None = None
) -> Response:
    rate = _one("rate", rates)
    return simulate.startup(fluid, rate, _times(fluid, times, rate), gap=gap)


def _stretching(fluid: Fluid, rates: Numbers, times: Numbers) -> Response:
    return simulate.startup(fluid, _one("rate", rates), times, flow="uniaxial")


def _creep(fluid: Fluid, stress: float, times: Numbers | None = None) -> Response:
    return simulate.creep(fluid, stress, _times(fluid, times))


def _laos(
    fluid: Fluid,
    frequencies: Numbers,
    strain: float,
    points: int | None = None,
    gap: Gap | None = None,
) -> Response:
    return simulate.laos(fluid, _one("frequency", frequencies), strain, points=points, gap=gap)


def _laoe(fluid: Fluid, frequencies: Numbers, strain: float, points: int | None = None) -> Response:
    return simulate.laoe(fluid, _one("frequency", frequencies), strain, points=points)


def _stress_sine(
    fluid: Fluid, frequencies: Numbers, stress: float, points: int | None = None
) -> Response:
    return simulate.laos(fluid, _one("frequency", frequencies), stress=stress, points=points)


def _cycle(file: Path, column: Words, select: Words) -> tuple[float, Array]:
    """A measured waveform's frequency, and its strain over one period."""
    record = _record(file, column, select)
    if not isinstance(record, Waveform):
        raise InputError(f"{record.name}: does not oscillate. Use --test history.")
    found = find_oscillation(record)
    period = np.arange(256) * (2 * np.pi / found.angular_frequency / 256)
    return found.angular_frequency, found.strain.significant()(period)


def _measured_laos(
    fluid: Fluid,
    file: Path,
    column: Words = (),
    select: Words = (),
    points: int | None = None,
    gap: Gap | None = None,
) -> Response:
    return simulate.laos(fluid, *_cycle(file, column, select), points=points, gap=gap)


def _measured_laoe(
    fluid: Fluid, file: Path, column: Words = (), select: Words = (), points: int | None = None
) -> Response:
    return simulate.laoe(fluid, *_cycle(file, column, select), points=points)


def _history(
    fluid: Fluid,
    file: Path,
    column: Words = (),
    select: Words = (),
    control: str = "strain",
    gap: Gap | None = None,
) -> Response:
    record = _record(file, column, select)
    if control == "stress":
        return simulate.history(fluid, record.time, stress=record.stress, gap=gap)
    if control != "strain":
        raise InputError("--control is strain or stress.")
    if isinstance(record, Waveform):
        return simulate.history(fluid, record.time, strain=record.strain, gap=gap)
    time = np.union1d(0.0, record.time)
    return simulate.history(
        fluid, time, rate=np.interp(time, record.time, record.shear_rate), gap=gap
    )


# Each test's ways of being set. A function's arguments are the command's options.
TESTS: dict[str, list[Callable[..., Response | Moduli]]] = {
    "flow-curve": [_flow_curve],
    "startup": [_startup],
    "saos": [_saos],
    "laos": [_laos, _stress_sine, _measured_laos],
    "laoe": [_laoe, _measured_laoe],
    "extension": [_extension, _stretching],
    "creep": [_creep],
    "history": [_history],
}
