"""The paper's Laponite files, and its own processing of them."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

import numpy as np

from rheoid.errors import InputError
from rheoid.measurements import Complex, FrequencySweep, Waveform
from rheoid.readers import read
from rheoid.signals.maps.channels import Channels
from rheoid.signals.maps.tones import orderings, triplets

TONES, FUNDAMENTAL, PERIODS = (5, 6, 9), 0.2, 4
SWEEPS, GENTLE, STRONG = "saos", "maps_0.05Pa", "maps_0.1Pa"
_SWEEP = "1=storage_modulus[Pa]", "2=loss_modulus[Pa]", "4=angular_frequency[rad/s]"
_RECORD = "4=time[s]", "5=strain[1]", "6=stress[Pa]"
COLUMNS = {SWEEPS: (*_SWEEP, "8=raw_phase[deg]"), GENTLE: _RECORD, STRONG: _RECORD}
Kind = TypeVar("Kind")


@dataclass(frozen=True, eq=False)
class Laponite:
    """Each folder's files and tests, by age in minutes. A pair is the two amplitudes' records."""

    files: dict[str, dict[int, Path]]
    sweeps: dict[int, FrequencySweep]
    pairs: dict[int, tuple[Waveform, Waveform]]


def load(folder: Path) -> Laponite:
    files = {name: _files(folder / name) for name in COLUMNS}
    if files[GENTLE].keys() != files[STRONG].keys():
        raise InputError(
            f"{folder}: {GENTLE} and {STRONG} differ in their ages. Give both in full."
        )

    def test(name: str, age: int, kind: type[Kind]) -> Kind:
        found = read(files[name][age], COLUMNS[name])[0]
        if not isinstance(found, kind):
            raise InputError(f"{files[name][age]}: this is a {found.kind}. Give the paper's file.")
        return found

    return Laponite(
        files,
        {age: test(SWEEPS, age, FrequencySweep) for age in files[SWEEPS]},
        {age: (test(GENTLE, age, Waveform), test(STRONG, age, Waveform)) for age in files[GENTLE]},
    )


def window(record: Waveform) -> slice:
    """The last four periods, by when the transient has gone."""
    start = record.time[-1] - PERIODS * 2 * np.pi / FUNDAMENTAL
    # The sample at the start repeats the last one's phase, so it is left out.
    return slice(int(np.argmin(abs(record.time - start))) + 1, None)


def spectrum(record: Waveform) -> tuple[Complex, Complex]:
    """Plain Fourier amplitudes of the stress and the strain. Harmonic n is at PERIODS * n."""
    both = np.array([record.stress, record.strain])[:, window(record)]
    stress, strain = 2 * np.fft.rfft(both) / both.shape[1]
    return stress, strain


def as_published(gentle: Waveform, strong: Waveform) -> Channels:
    """The compliances that two amplitudes give if they are of one sample that does not age."""
    (a, linear_a, third_a), (b, linear_b, third_b) = map(_apparent, (gentle, strong))
    ratio = np.sum(abs(a) ** 2) / np.sum(abs(b) ** 2)
    # Strain at any harmonic is a term linear in the amplitude and a cubic one.
    linear = (linear_a - ratio * linear_b) / (1 - ratio)
    third = (third_b - ratio * third_a) / (1 - ratio)
    unknown = np.full(22, complex(np.inf, np.inf))
    return Channels("stress", FUNDAMENTAL, TONES, b, linear, unknown[:3], third, unknown[3:])


def _apparent(record: Waveform) -> tuple[Complex, Complex, Complex]:
    stress, strain = (each[::PERIODS] for each in spectrum(record))
    signed, tones = triplets(TONES), list(TONES)
    factors = np.where(signed > 0, stress[abs(signed)], stress[abs(signed)].conj())
    third = strain[signed.sum(1)] / (orderings(signed) * factors.prod(1) / 4)
    return stress[tones], strain[tones] / stress[tones], third


def _files(folder: Path) -> dict[int, Path]:
    ages = {path.name.removesuffix("min.csv"): path for path in folder.glob("*min.csv")}
    found = sorted((int(age), path) for age, path in ages.items() if age.isdecimal())
    if not found:
        raise InputError(
            f"{folder}: no file is named like 05min.csv. For --data, give the folder that holds "
            f"{', '.join(COLUMNS)}."
        )
    return dict(found)
