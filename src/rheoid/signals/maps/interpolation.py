"""A linear modulus at other frequencies, from its values at the three tones."""

import numpy as np

from rheoid.measurements import Array, Complex


def modulus_at(
    wanted: Array, frequencies: Array, moduli: Complex, errors: Array, *, inertia: bool = False
) -> tuple[Complex, Array]:
    """The modulus, and the standard error of its real and of its imaginary part.

    Any linear material is a sum of Maxwell modes. Each mode's modulus is given a normal prior as
    wide as the tones allow it to be, so the error spans the spectra that three tones cannot tell
    apart. With `inertia`, the moduli may also hold an unknown inertia.
    """
    every = np.append(frequencies, wanted)
    times = np.geomspace(0.01 / every.max(), 100 / every.min(), 20)
    modes = 1j * np.outer(every, times) / (1 + 1j * np.outer(every, times))
    known = len(frequencies)
    size = np.abs(moduli).max()
    loss = np.abs(moduli.imag) + errors
    by_loss = np.min(loss[:, None] / modes[:known].imag, axis=0)
    by_size = 3 * size / np.abs(modes[:known]).max(axis=0)
    basis = modes * np.minimum(by_loss, by_size) / 2
    basis = np.column_stack([basis, np.full(len(every), size)])
    if inertia:
        basis = np.column_stack([basis, -size * (every / frequencies.mean()) ** 2])
    scale = np.tile(np.maximum(errors, 1e-6 * size), 2)
    seen = np.vstack([basis[:known].real, basis[:known].imag]) / scale[:, None]
    left, singular, right = np.linalg.svd(seen)
    data = left.T @ (np.append(moduli.real, moduli.imag) / scale)
    basis = basis[known:] @ right.T
    mean = basis[:, : 2 * known] @ (data * singular / (1 + singular**2))
    basis[:, : 2 * known] /= np.sqrt(1 + singular**2)
    return mean, np.sqrt(np.sum(np.abs(basis) ** 2, axis=1) / 2)
