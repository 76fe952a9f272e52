"""Turn rheometer data into a constitutive model that you can trust.

Names load when they are first used, since the libraries behind them are slow to import.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from rheoid import export, simulate
    from rheoid.errors import InputError, SimulationWarning
    from rheoid.measurements import FlowCurve, FrequencySweep, Geometry, Startup, Stretch, Waveform
    from rheoid.models import Fluid, Glass, load_models
    from rheoid.readers import read
    from rheoid.report.saving import save
    from rheoid.results import Identification, Laos, Material
    from rheoid.results.batch import Batch
    from rheoid.results.blow import Blow
    from rheoid.results.design import Design
    from rheoid.results.estimates import Estimates
    from rheoid.results.estimator import Estimator
    from rheoid.results.monitoring import Monitoring
    from rheoid.results.reproduction import Reproduction
    from rheoid.results.solid import SolidMaterial
    from rheoid.results.solid_fit import SolidFit
    from rheoid.workflows.batch.run import batch
    from rheoid.workflows.blow.run import blow, blow_sweep
    from rheoid.workflows.channels import channels
    from rheoid.workflows.demo import demo
    from rheoid.workflows.design import design
    from rheoid.workflows.estimation.applying import estimate
    from rheoid.workflows.estimation.training import train
    from rheoid.workflows.identification import identify
    from rheoid.workflows.inspection import inspect
    from rheoid.workflows.laos import laos
    from rheoid.workflows.monitoring.run import monitor
    from rheoid.workflows.reproduction import reproduce
    from rheoid.workflows.solid.materials import solid_material
    from rheoid.workflows.solid.nodal_distance import nodal_distance
    from rheoid.workflows.solid.rig_curves import RigCurves, rig_curves
    from rheoid.workflows.solid.run import fit_solid

_HOMES = {
    "errors": ["InputError", "SimulationWarning"],
    "measurements": ["FlowCurve", "FrequencySweep", "Geometry", "Startup", "Stretch", "Waveform"],
    "models": ["Fluid", "Glass", "load_models"],
    "readers": ["read"],
    "report.saving": ["save"],
    "results": ["Identification", "Laos", "Material"],
    "results.batch": ["Batch"],
    "results.blow": ["Blow"],
    "results.design": ["Design"],
    "results.estimates": ["Estimates"],
    "results.estimator": ["Estimator"],
    "results.monitoring": ["Monitoring"],
    "results.reproduction": ["Reproduction"],
    "results.solid": ["SolidMaterial"],
    "results.solid_fit": ["SolidFit"],
    "workflows.solid.materials": ["solid_material"],
    "workflows.solid.nodal_distance": ["nodal_distance"],
    "workflows.solid.rig_curves": ["RigCurves", "rig_curves"],
    "workflows.solid.run": ["fit_solid"],
    "workflows.batch.run": ["batch"],
    "workflows.blow.run": ["blow", "blow_sweep"],
    "workflows.channels": ["channels"],
    "workflows.demo": ["demo"],
    "workflows.design": ["design"],
    "workflows.estimation.applying": ["estimate"],
    "workflows.estimation.training": ["train"],
    "workflows.identification": ["identify"],
    "workflows.inspection": ["inspect"],
    "workflows.laos": ["laos"],
    "workflows.monitoring.run": ["monitor"],
    "workflows.reproduction": ["reproduce"],
}
__all__ = [
    "Batch",
    "Blow",
    "Design",
    "Estimates",
    "Estimator",
    "FlowCurve",
    "Fluid",
    "FrequencySweep",
    "Geometry",
    "Glass",
    "Identification",
    "InputError",
    "Laos",
    "Material",
    "Monitoring",
    "Reproduction",
    "RigCurves",
    "SimulationWarning",
    "SolidFit",
    "SolidMaterial",
    "Startup",
    "Stretch",
    "Waveform",
    "batch",
    "blow",
    "blow_sweep",
    "channels",
    "demo",
    "design",
    "estimate",
    "export",
    "fit_solid",
    "identify",
    "inspect",
    "laos",
    "load_models",
    "monitor",
    "nodal_distance",
    "read",
    "reproduce",
    "rig_curves",
    "save",
    "simulate",
    "solid_material",
    "train",
]


def __getattr__(name: str) -> Any:
    if name in ("export", "simulate", "models"):
        return import_module(f"rheoid.{name}")
    if name == "__version__":
        return import_module("importlib.metadata").version("rheoid")
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"rheoid.{home}"), name)
    raise AttributeError(f"module 'rheoid' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
