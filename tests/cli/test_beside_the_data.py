"""People write results into the folder that holds their data."""

import pytest

import rheoid


@pytest.fixture
def folder(tmp_path):
    for path in rheoid.demo("fluid", tmp_path):
        if "1000pct" not in path.name:
            path.unlink()
    return tmp_path


def test_a_result_is_not_read_as_data(folder, command):
    before = [each.name for each in rheoid.read(folder)]
    assert command("laos", folder, "--out", folder)[0] == 0
    assert [each.name for each in rheoid.read(folder)] == before
    assert command("laos", folder, "--out", folder, "--overwrite")[0] == 0
    assert len(rheoid.load(folder).inputs) == len(before)


def test_an_input_is_never_replaced(folder, command):
    raw = next(folder.iterdir()).rename(folder / "cycles.csv")
    content = raw.read_bytes()
    status, _, said = command("laos", raw, "--out", folder, "--overwrite")
    assert status == 2 and "is an input" in said and raw.read_bytes() == content


def test_a_result_is_not_taken_for_a_material(folder, command):
    command("laos", folder, "--out", folder)
    for given in folder, folder / "result.json":
        status, _, said = command("simulate", given, "--test", "saos", "--frequencies", 1)
        assert status == 2 and "Give the material.json" in said
