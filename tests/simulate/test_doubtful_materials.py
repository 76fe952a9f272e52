import warnings

import pytest

import rheoid
from rheoid import simulate

MODES = [{"modulus": 100, "relaxation_time": 1}]
GAP = {"cells": 32, "diffusion": 0.03, "curvature": 1e-4}


def material(**fields):
    return rheoid.Material(model="oldroyd-b", modes=MODES, solvent_viscosity=1, **fields)


def test_an_inadequate_material_warns_wherever_it_is_used(tmp_path):
    doubt = {"adequate": False, "verdict": "It misses by half."}
    fluid, solid = material(**doubt), rheoid.solid_material("pet").model_copy(update=doubt)
    for use in (
        lambda: simulate.saos(fluid, [1]),
        lambda: simulate.laos(fluid, 1, 1),
        lambda: simulate.flow_curve(fluid, [1]),
        lambda: rheoid.export.rheotool(fluid, tmp_path, density=1000),
        lambda: rheoid.export.vumat(solid, tmp_path),
    ):
        with pytest.warns(UserWarning, match="not to be trusted. It misses by half"):
            use()


def test_a_banded_fit_warns_only_where_its_bands_are_left_out():
    banded = material(gap=GAP)
    with pytest.warns(UserWarning, match="simulated here as uniform"):
        simulate.laos(banded, 1, 1)
    with warnings.catch_warnings(action="error"):
        simulate.laos(banded, 1, 1, gap=banded.gap_with())
        simulate.saos(banded, [1])
