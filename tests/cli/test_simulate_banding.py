import io
import json

import pandas as pd
import pytest


@pytest.fixture
def simulate(command, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    material = {
        "format": 1,
        "model": "lptt",
        "modes": [{"modulus": 1, "relaxation_time": 1}],
        "solvent_viscosity": 0.05,
        "parameters": {"epsilon": 0, "zeta": 0.5},
    }
    (tmp_path / "material.json").write_text(json.dumps(material))
    return lambda options: command("simulate", "material.json", "--test", *options.split())


def test_a_banded_flow_curve_and_its_profile(simulate):
    options = "flow-curve --rates 3,5 --banding --cells 64 --gap-width 0.002 --profile v.csv"
    status, text, message = simulate(options)
    assert (status, message) == (0, "")
    assert list(pd.read_csv(io.StringIO(text))["stress [Pa]"]) == pytest.approx([0.5576] * 2, 1e-3)
    profile = pd.read_csv("v.csv")
    assert len(profile) == 2 * 65
    assert list(profile.iloc[0]) == pytest.approx([3, 0, 0.006], 1e-3)
    assert list(profile.iloc[-1]) == pytest.approx([5, 0.002, 0])
    assert simulate(options)[0] == 2
    assert simulate(options + " --overwrite")[0] == 0


@pytest.mark.parametrize("test", ["laos --frequency 0.1 --strain 50", "startup --rate 3"])
def test_a_profile_follows_the_response(simulate, test):
    status, text, _ = simulate(f"{test} --banding --density 1000 --profile v.csv")
    assert (status, len(pd.read_csv("v.csv"))) == (0, 33 * len(pd.read_csv(io.StringIO(text))))


@pytest.mark.parametrize(
    "options",
    [
        "flow-curve --cells 8",
        "flow-curve --profile v.csv",
        "flow-curve --banding --cells 1",
        "saos --banding",
        "laos --frequency 1 --stress 1 --banding",
        "stretch --path a.csv --banding",
    ],
)
def test_wrong_options_are_refused(simulate, options):
    status, text, message = simulate(options)
    assert (status, text, message.count("\n")) == (2, "", 1)
