"""A material's response to any test. Each function takes one material or a batch."""

from rheoid.simulate.fluid.block import Status
from rheoid.simulate.gap import Gap
from rheoid.simulate.glass.moduli import GlassModuli, third_compliance
from rheoid.simulate.linear import Moduli, saos
from rheoid.simulate.periodic import laoe, laos
from rheoid.simulate.response import Response
from rheoid.simulate.solid.stretching import Stretched, stretch
from rheoid.simulate.steady import extension, flow_curve
from rheoid.simulate.three_tones import Maps, maps, weak_limit
from rheoid.simulate.transient import creep, history, startup

__all__ = [
    "Gap",
    "GlassModuli",
    "Maps",
    "Moduli",
    "Response",
    "Status",
    "Stretched",
    "creep",
    "extension",
    "flow_curve",
    "history",
    "laoe",
    "laos",
    "maps",
    "saos",
    "startup",
    "stretch",
    "third_compliance",
    "weak_limit",
]
