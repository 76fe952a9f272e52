"""The tables of `blow`, in a workshop's units."""

import numpy as np

from rheoid.measurements import ZERO_CELSIUS, Array
from rheoid.results.blow import Blow

Columns = dict[str, Array]


def history(result: Blow) -> Columns:
    columns = {
        "time [s]": np.array(result.time),
        "pressure [MPa]": np.array(result.pressure) / 1e6,
        "volume [mL]": np.array(result.volume) * 1e6,
        "air_mass [g]": np.array(result.air_mass) * 1e3,
        "rod_force [N]": np.array(result.rod_force),
    }
    if result.rod_tip:
        columns["rod_travel [mm]"] = (result.rod_tip[0] - np.array(result.rod_tip)) * 1e3
    return columns


def wall(result: Blow) -> Columns:
    """The last frame, at the middle of each element."""
    frames = result.frames
    outer, thickness = (
        (each[:, 1:] + each[:, :-1]) / 2 * 1e3
        for each in (frames.outer.unpack(), frames.thickness.unpack())
    )
    return {
        "preform_z [mm]": outer[0, :, 1],
        "preform_thickness [mm]": thickness[0],
        "distance [mm]": _distances(frames.outer.unpack()[-1] * 1e3),
        "r [mm]": outer[-1, :, 0],
        "z [mm]": outer[-1, :, 1],
        "thickness [mm]": thickness[-1],
    } | at_elements(result)[-1]


def _distances(nodes: Array) -> Array:
    lengths = np.hypot(*np.diff(nodes, axis=0).T)
    return np.cumsum(lengths) - lengths / 2


def at_elements(result: Blow) -> list[Columns]:
    frames = result.frames
    return [
        {
            "meridional_strain": strains[:, 0],
            "hoop_strain": strains[:, 1],
            "meridional_stress [MPa]": stresses[:, 0] / 1e6,
            "hoop_stress [MPa]": stresses[:, 1] / 1e6,
            "temperature [degC]": frames.temperature.unpack() - ZERO_CELSIUS,
        }
        for strains, stresses in zip(frames.strains.unpack(), frames.stresses.unpack(), strict=True)
    ]
