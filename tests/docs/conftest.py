"""The manual's pages, as text and as blocks of code."""

import re
import shlex
from pathlib import Path
from typing import NamedTuple

import pytest

ROOT = Path(__file__).resolve().parents[2]
FENCED = re.compile(
    r'(?P<skipped><!-- not run: .+ -->\n)?^```(?P<language>\w+)(?: title="(?P<title>.+)")?\n'
    r"(?P<code>(?s:.*?))^```$",
    re.MULTILINE,
)


class Block(NamedTuple):
    skipped: str | None
    language: str
    title: str | None
    code: str

    def commands(self):
        lines = self.code.replace("\\\n", " ").splitlines()
        return [words for line in lines if (words := shlex.split(line, comments=True))]


class Page:
    def __init__(self, path):
        self.path, self.text = path, path.read_text(encoding="utf-8")
        self.name = path.relative_to(ROOT).as_posix()
        self.blocks = [Block(**found.groupdict()) for found in FENCED.finditer(self.text)]
        self.spans = re.findall(r"`([^`]+)`", FENCED.sub("", self.text))


PAGES = [Page(path) for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))]


def pytest_generate_tests(metafunc):
    for name, pages in {
        "page": PAGES,
        "page_with_code": [page for page in PAGES if page.blocks],
    }.items():
        if name in metafunc.fixturenames:
            metafunc.parametrize(name, pages, ids=lambda page: page.name)


@pytest.fixture
def root():
    return ROOT
