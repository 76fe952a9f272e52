"""Write simulated three-tone records of a gelling sample, for trying `rheoid monitor`.

    python examples/simulated_gel.py gel
    rheoid monitor gel --inertia 0.002 --out gel-report

The sample is a soft glass whose x falls from 5.8 by 0.1 a minute, so that it gels at 38 min. It
ages slowly enough to be taken as steady at each instant. The record has inertia, drift and
noise.
"""

import sys
from pathlib import Path

import numpy as np

import rheoid
from rheoid.signals.maps.tones import folded_triplets, orderings, triplets
from rheoid.simulate.glass.moduli import GlassModuli

TONES, FUNDAMENTAL, INERTIA, STRAIN = (5, 6, 9), 0.5, 0.002, 0.6


def noise_temperature(age):
    return 5.8 - age / 600


def glass(age):
    return rheoid.Glass(k=10, f=30, x=noise_temperature(age), c=1, d=-0.125)


def record(age, noise, rng, material=glass, inertia=INERTIA, strain=STRAIN):
    """Eight periods under stress control. `noise` is a share of the strain's amplitude."""
    time = np.arange(2048) * (2 * np.pi / FUNDAMENTAL / 256)
    signed = np.vstack([triplets(TONES), folded_triplets(TONES)])
    harmonics = np.arange(1, 3 * max(TONES) + 1)
    knots = np.linspace(0, time[-1], 9)
    linear, third = GlassModuli(harmonics * FUNDAMENTAL, signed * FUNDAMENTAL)(
        material(age + knots)
    )
    loaded = linear - inertia * (harmonics * FUNDAMENTAL) ** 2
    stress = np.isin(harmonics, TONES) * strain * abs(loaded[0, TONES[0] - 1]) * -1j
    response = stress / loaded
    members = np.where(
        signed > 0, response[:, abs(signed) - 1], response[:, abs(signed) - 1].conj()
    )
    cubic = (third * members.prod(-1) * orderings(signed) / 4) @ np.eye(len(harmonics))[
        signed.sum(1) - 1
    ]
    slow = np.polynomial.polynomial.polyfit(knots / time[-1], response - cubic / loaded, 5)
    waves = np.exp(1j * FUNDAMENTAL * np.outer(harmonics, time))
    measured = (np.polynomial.polynomial.polyval(time / time[-1], slow) * waves).sum(0).real
    measured += strain * (0.3 * np.sqrt(time / time[-1] + 0.1) + rng.normal(0, noise, len(time)))
    return {"Time [s]": time, "Strain [-]": measured, "Stress [Pa]": (stress @ waves).real}


def write(path, columns):
    header = "# Simulated, not measured\n" + ",".join(columns)
    np.savetxt(path, np.transpose([*columns.values()]), "%.9g", ",", header=header, comments="")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir()
    for minutes in range(4, 44, 4):
        columns = record(
            60 * minutes, 1e-4, np.random.default_rng(minutes), strain=STRAIN / (1 + minutes / 8)
        )
        write(folder / f"{minutes:02d}min.csv", columns)
