"""Read exported dictionaries, and integrate each solver's own form of the equations."""

import re

import numpy as np
from scipy.integrate import solve_ivp
from scipy.special import exprel

I = np.eye(3)  # noqa: E741
# OpenFOAM's gradient is the transpose of the usual L.
GRADIENTS = {"shear": np.outer(I[1], I[0]), "uniaxial": np.diag([1, -0.5, -0.5])}
POWERS = {"rho": "1 -3 0", "eta": "1 -1 -1", "lam": "0 0 1", "D": "0 2 -1"}


def parse(path):
    text = re.sub("//.*", "", path.read_text("ascii"))
    return _entries(iter(re.findall(r"\[.*?\]|[{}();]|[^\s{}();]+", text)))


def _entries(words):
    found = {}
    for key in words:
        if key in "})":
            break
        if key == "{":
            found[len(found)] = _entries(words)
        elif (word := next(words)) == "{":
            found[key] = _entries(words)
        elif word == "(":
            found[key] = list(_entries(words).items())
            assert next(words) == ";"
        else:
            *before, value = word, *iter(words.__next__, ";")
            assert before in ([], [key, f"[{POWERS.get(key[:3], '0 0 0')} 0 0 0 0]"])
            found[key] = float(value) if re.fullmatch(r"[-\d][-+\d.e]*", value) else value
    return found


def integrate(change, start, time):
    run = solve_ivp(
        lambda _, y: change(y.reshape(3, 3)).ravel(),
        (0, time[-1]),
        start.ravel(),
        "DOP853",
        time,
        rtol=1e-10,
        atol=1e-13,
    )
    assert run.success
    return run.y.T.reshape(-1, 3, 3)


def two_symm(tensor):
    return tensor + tensor.T


def rheotool_stress(folder, gradient, time):
    top = parse(folder / "constitutiveProperties")["parameters"]
    modes = [mode for _, mode in top["models"]] if top["type"] == "multiMode" else [top]
    return sum(_mode(k, gradient, time) + k["etaS"] * two_symm(gradient) for k in modes)


def _mode(k, gradient, time):
    if k["type"].endswith("Log"):
        return _in_logarithm(k, gradient, time)
    if k["type"] in ("FENE-P", "Rolie-Poly"):
        change, stress = _conformation(k["type"], k)
        path = integrate(lambda a: two_symm(a @ gradient) + change(a), I, time)
        return np.array([stress(a) for a in path])
    eta, lam, two_d = k["etaP"], k["lambda"], two_symm(gradient)

    def change(tau):
        plain = two_symm(tau @ gradient) + eta / lam * two_d
        if k["type"] == "PTT":
            loss = _destruction(k, lam / eta * tau.trace()) * tau / lam
            return plain - k["zeta"] / 2 * two_symm(tau @ two_d) - loss
        return plain - tau / lam - (k["alpha"] / eta * tau @ tau if k["type"] != "Oldroyd-B" else 0)

    return integrate(change, 0 * I, time)


def _destruction(k, trace):
    function = {"linear": lambda x: 1 + x, "exponential": np.exp}[k["destructionFunctionType"]]
    return function(k["epsilon"] * trace)


def _conformation(kind, k):
    """How the conformation relaxes, and its stress."""
    lam = k["lambdaD" if kind == "Rolie-Poly" else "lambda"]
    modulus = k["etaP"] / lam
    affine = 1 - k.get("zeta", 0)

    def spring(a):
        return a / (1 - a.trace() / k["L2"]) - k["L2"] / (k["L2"] - 3) * I

    def tube(a):
        assert k["chiMax"] <= 1
        release = k["beta"] * (a.trace() / 3) ** k["delta"] * (a - I)
        return (I - a) / lam - 2 * (1 - np.sqrt(3 / a.trace())) / k["lambdaR"] * (a + release)

    change = {
        "Oldroyd-B": lambda a: (I - a) / lam,
        "Giesekus": lambda a: (I - a - k["alpha"] * (I - a) @ (I - a)) / lam,
        "PTT": lambda a: _destruction(k, (a.trace() - 3) / affine) * (I - a) / lam,
        "FENE-P": lambda a: -spring(a) / lam,
        "Rolie-Poly": tube,
    }[kind]
    return change, lambda a: modulus * (spring(a) if kind == "FENE-P" else (a - I) / affine)


def _in_logarithm(k, gradient, time):
    relax, stress = _conformation(k["type"].removesuffix("Log"), k)
    slipping = gradient.T - k.get("zeta", 0) * two_symm(gradient) / 2

    def change(theta):
        logs, axes = np.linalg.eigh(theta)
        values = np.exp(logs)
        # Omega theta - theta Omega + 2 B, in a form that holds where eigenvalues meet.
        turning = two_symm(axes.T @ slipping @ axes * values) / (
            values * exprel(logs[:, None] - logs)
        )
        return axes @ (turning + relax(np.diag(values)) / values) @ axes.T

    logs, axes = np.linalg.eigh(integrate(change, 0 * I, time))
    return np.array([stress(r * np.exp(x) @ r.T) for x, r in zip(logs, axes, strict=True)])


def openfoam_stress(folder, version, density, gradient, time):
    com = version == "v2412"
    laminar = parse(folder / ("turbulenceProperties" if com else "momentumTransport"))["laminar"]
    nu = parse(folder / ("transportProperties" if com else "physicalProperties"))["nu"]
    model = laminar["model"]
    top = laminar[f"{model}Coeffs"]
    if com or "modes" not in top:
        modes = [top]
    elif version == "11":
        modes = [mode | {"nuM": top["nuM"]} for _, mode in top["modes"]]
    else:
        modes = top["modes"].values()
    sigma = sum(_sigma(model, k, gradient, time) for k in modes)
    return density * (nu * two_symm(gradient) - sigma)


def _sigma(model, k, gradient, time):
    nu, lam = k["nuM"], k["lambda"]
    source = {
        "Maxwell": lambda s: -s / lam,
        "Giesekus": lambda s: k["alphaG"] * s @ s / nu - s / lam,
        "PTT": lambda s: -np.exp(-k["epsilon"] * lam * s.trace() / nu) * s / lam,
    }[model]
    return integrate(
        lambda s: two_symm(s @ gradient) - nu / lam * two_symm(gradient) + source(s), 0 * I, time
    )
