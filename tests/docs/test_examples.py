"""Each page's examples run, in order, in a folder where the three demos have been run."""

import contextlib
import shutil

import pytest

from rheoid.cli import main

DEMOS = [["rheoid", "demo"], ["rheoid", "demo", "glass"], ["rheoid", "demo", "solid"]]


def run(words):
    assert words[0] == "rheoid", "There is no shell: mark this block as not run."
    with pytest.MonkeyPatch.context() as patch, pytest.raises(SystemExit) as stop:
        patch.setattr("sys.argv", words)
        main()
    assert stop.value.code == 0, " ".join(words)


@pytest.fixture(scope="module")
def demos(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demos")
    with contextlib.chdir(folder):
        for words in DEMOS:
            run(words)
    return folder


def test_the_examples_run(page_with_code, demos, tmp_path, monkeypatch):
    folder = shutil.copytree(demos, tmp_path / "reader")
    monkeypatch.chdir(folder)
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))  # where `show` leaves its reports
    names = {"__name__": "__main__"}
    for block in page_with_code.blocks:
        if block.skipped:
            continue
        if block.title:
            (folder / block.title).write_text(block.code, encoding="utf-8")
        elif block.language == "python":
            exec(compile(block.code, f"a block of {page_with_code.name}", "exec"), names)
        elif block.language == "sh":
            for words in block.commands():
                if words not in DEMOS:
                    run(words)
