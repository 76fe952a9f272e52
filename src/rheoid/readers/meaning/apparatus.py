"""The measuring system, as a file's settings describe it."""

import math
import re
from dataclasses import dataclass
from typing import Literal, Self, TypeAlias

from rheoid.measurements import Geometry
from rheoid.readers.words.settings import Settings, amount

Kind: TypeAlias = Literal["plate", "cone", "cylinder"]

# A sample's or a test's name may mention a geometry too, but is no statement of it.
_NAMES = (
    *("geometry type", "geometry name", "geometry", "measuring system", "measuring geometry"),
    *("upper geometry", "sensor", "Messsystem", "Messgeometrie", "Geometrie"),
    *("système de mesure", "géométrie de mesure", "capteur"),
)
# The first that matches decides: a cone's name often has `plate` in it, and a vane's `cup`.
_KINDS: list[tuple[Kind | None, str]] = [
    (None, r"vane|flügel|ailette|partition|torsion|\bST ?\d"),
    ("cone", r"\bc[oô]ne|kegel|\bCP ?\d|\bC\d+ ?/ ?\d|\bC\d+ +[\d.,]+°"),
    ("cylinder", r"[cz]ylind|couette|double.gap|doppelspalt|\bbob\b|\b(?:CC|DG|Z) ?\d|^C\d\d\b"),
    ("plate", r"parall[eè]l|\bP[PU]? ?\d|(?<!peltier.)\b(?:plates?|platte|plans?|plateau)\b"),
]
_DIAMETER = re.compile(r"\bP[PU]? ?(\d+)|(?<![=\d.,])(?<!= )(\d+(?:[.,]\d+)?) ?mm", re.IGNORECASE)
_GAP = re.compile(r"\bd ?= ?([^\];]+)")
_RPM = 2 * math.pi / 60


@dataclass(frozen=True)
class Apparatus:
    """In SI: `inertia` in N m s^2, and the constants in Pa/(N m) and, at `gap`, in 1/rad."""

    kind: Kind | None = None
    diameter: float | None = None
    gap: float | None = None
    inertia: float | None = None
    stress_constant: float | None = None
    strain_constant: float | None = None

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        names = [text.replace("\t", " ") for text in settings.texts(*_NAMES)]
        found = (k for name in names for k, p in _KINDS if re.search(p, name[:200], re.IGNORECASE))
        kind, name = next(found, None), " ".join(names)[:400]
        diameter = settings.amount("m", "diameter", "Durchmesser", "diamètre")
        if not diameter and (size := _DIAMETER.search(name)):
            diameter = amount(f"{size[1] or size[2]} mm", "m")
        gap = settings.amount("m", "gap", "Spalt", "Spaltabstand", "entrefer")
        if not gap and (stated := _GAP.search(name)):
            gap = amount(stated[1], "m")
        # Without the instrument's, the torque is measured apart from the motor and has no inertia.
        if inertia := settings.amount("N m s^2", "instrument inertia"):
            inertia += settings.amount("N m s^2", "geometry inertia") or 0
        stress = settings.amount("Pa/N m", "stress constant", "Css", "Norm. Css", "A-factor")
        return cls(kind, diameter, gap, inertia, stress, _strain_constant(settings, kind, gap))

    def strain_constant_at(self, gap: float | None) -> float | None:
        if self.kind == "plate" and self.strain_constant and self.gap and gap:
            return self.strain_constant * self.gap / gap
        return self.strain_constant

    def geometry(self, gap: float | None, strain_constant: float | None) -> Geometry:
        """`gap` and `strain_constant` are a test's own, where its columns give them."""
        gap = gap or self.gap
        constant = strain_constant or self.strain_constant_at(gap)
        fraction, inertia = 1.0, None
        if self.kind == "plate" and constant and gap and self.diameter:
            # Vendors report at the rim, 3/4 or 2/3; anything else means that a setting is stale.
            stated = 2 * constant * gap / self.diameter
            fraction = stated if 0.6 < stated < 0.9 else 1.0
        if self.inertia and self.stress_constant and constant:
            inertia = self.inertia * self.stress_constant / constant
        return Geometry(self.kind, fraction, gap, inertia)


def _strain_constant(settings: Settings, kind: Kind | None, gap: float | None) -> float | None:
    if stated := settings.amount("1/rad", "strain constant"):
        return stated
    # Anton Paar gives the shear rate for each rpm; between plates, "normalised" to a 1 mm gap.
    if rate := settings.amount("min/s", "Csr"):
        return rate / _RPM
    if kind == "plate" and gap and (rate := settings.amount("min/s", "Norm. Csr")):
        return rate / _RPM * 1e-3 / gap
    return None
