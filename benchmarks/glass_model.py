"""The SGR model's accuracy and speed. Run with OPENBLAS_NUM_THREADS=1; it takes half a minute."""

import timeit
from itertools import product
from pathlib import Path

import numpy as np
from scipy.io import loadmat

from rheoid import Glass
from rheoid.signals.maps.tones import triplets
from rheoid.simulate import GlassModuli, maps, weak_limit
from rheoid.simulate.glass.cycle import settled, stress_series
from rheoid.simulate.three_tones import apparent_third, sines

ROOT = Path(__file__).resolve().parents[1]
AUTHORS = ROOT.parent / "shared" / "data" / "laponite" / "authors_sgr_linear.mat"
TONES = 5, 6, 9
TRIPLETS = triplets(TONES)

NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)
LOGS = np.r_[np.add.outer(np.arange(40), (NODES + 1) / 2).ravel(), 40]
SHARES = np.tile(WEIGHTS / 2, 40)


def plain(f, x):
    """One scalar response by quadrature of the formulae as they are written."""
    weights, rates = np.r_[SHARES * (x - 1), 1] * np.exp((1 - x) * LOGS), np.exp(-LOGS)

    def modulus(w):
        return (w / (rates + w)) @ weights

    def kernel(a, b, c):
        q = rates + a
        p = q + b + c
        return (b * c * (q + p) * rates**2 / (p * p * q * (q + b) * (q + c))) @ weights

    spins, third = 1j * TRIPLETS.T[..., None] / f, 0
    whole = modulus(spins.sum(0))
    for a, b, c in (np.roll(spins, turn, 0) for turn in range(3)):
        y, pair = kernel(0, b, c), modulus(b + c)
        third += ((whole - pair) * y / (1 - pair) - y + kernel(a, b, c)) / (6 * x)
    return modulus(1j * np.array(TONES)[:, None] / f), third


def worst(found, expected):
    return max(abs(found.real / expected.real - 1).max(), abs(found.imag / expected.imag - 1).max())


def references():
    rows = np.loadtxt(ROOT / "tests/simulate/sgr_moduli.csv", delimiter=",", skiprows=1)
    found = GlassModuli(rows[:, 1], rows[:, 1:4])(Glass(1, 1, rows[:, 0]))
    for name, values, at in zip(("G*", "G3*"), found, (4, 6), strict=True):
        error = worst(values.diagonal(), rows[:, at] + 1j * rows[:, at + 1])
        print(f"reference table, {name}: {error:.1e}")
    if AUTHORS.exists():
        rows = loadmat(AUTHORS)["data_strain"]
        moduli = GlassModuli([0.5, 0.631, 1, 1.585, 2.511, 3.981, 6.31, 10])
        print(f"authors' G*: {worst(moduli(Glass(*rows[:, :3].real.T))[0], rows[:, 3:]):.1e}")


def slopes():
    print("slopes of G', G'', G3' and G3'' at w0/f = 1e-12, and the worst miss")
    for x in 1.5, 2.5, 3.5, 4.5, 6:
        found = maps(Glass(1, [1e12, 1e13], x), 1)
        parts = found.linear.real, found.linear.imag, found.third.real, found.third.imag
        each = [np.log10(part[0] / part[1]) for part in parts]
        miss = max(abs(s - min(x - 1, n)).max() for s, n in zip(each, (2, 1, 4, 3), strict=True))
        print(f"  x = {x}:", *(f"{s.mean():.3f}" for s in each), f"{miss:.0e}")


def nonlinear():
    print("worst G3* against the nonlinear solution at a strain of 0.002, and the 10% strain")
    for (c, d), x, w in product([(1, 0), (2, -0.3)], [1.05, 1.5, 2.5, 4, 6], [1e-3, 0.03, 1]):
        glass = Glass(1, 1, x, c, d)
        found = apparent_third(settled(glass, w, sines(TONES, 2e-3), "strain", 1e-10), TONES, 2e-3)
        error, limit = abs(found / maps(glass, w).third - 1).max(), weak_limit(glass, w)
        print(f"  c = {c}, d = {d}, x = {x}, w0/f = {w}: {error:.1e}  {limit:.3g}")
    print("error of the stress at x = 1.05 and a strain of 3, with 8, 16, 32 and 64 harmonics")
    for w in 1e-3, 1:
        *coarse, fine = (
            stress_series(Glass(1, 1, 1.05), w, sines([1], 3), n) for n in (8, 16, 32, 64, 256)
        )
        errors = (abs(each - fine[: len(each)]).max() / abs(fine[1]) for each in coarse)
        print(f"  w/f = {w}:", *(f"{error:.0e}" for error in errors))


def speed():
    def best(call, *arguments):
        return 1e6 * min(timeit.repeat(lambda: call(*arguments), number=1, repeat=40))

    rng, moduli = np.random.default_rng(0), GlassModuli(TONES, TRIPLETS)
    print(f"building the table: {best(GlassModuli, TONES, TRIPLETS):.0f} us")
    for count in 1, 8, 1024:
        time = best(moduli, Glass(1, 10 ** rng.uniform(1, 5, count), rng.uniform(1.001, 6, count)))
        print(f"batch of {count}: {time:.0f} us, {time / count:.1f} us a response")
    agreement = abs(plain(100, 2.5)[1] / moduli(Glass(1, 100, 2.5))[1] - 1).max()
    print(f"plain NumPy: {best(plain, 100, 2.5):.0f} us a response, agreeing to {agreement:.0e}")


if __name__ == "__main__":
    for study in references, slopes, nonlinear, speed:
        study()
