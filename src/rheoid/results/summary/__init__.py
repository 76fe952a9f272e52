"""A result's summary is written once, and shown on a terminal or in a notebook."""

from abc import ABC, abstractmethod
from typing import ClassVar

from rheoid.measurements.display import counted
from rheoid.results.summary.shape import (
    GLUE,
    MOST,
    Block,
    Heading,
    Remark,
    Summary,
    Table,
    Tone,
    first,
    messages,
    more,
    tone_of,
)

__all__ = [
    "GLUE",
    "MOST",
    "Block",
    "Heading",
    "Remark",
    "Summarised",
    "Summary",
    "Table",
    "Tone",
    "counted",
    "first",
    "messages",
    "more",
    "tone_of",
]


class Summarised(ABC):
    """`repr` is one line, `print` shows what the command does, and a notebook shows the same."""

    FILES: ClassVar[tuple[str, ...]] = ()  # every name that saving it may write

    @abstractmethod
    def summarise(self) -> Summary: ...

    def __repr__(self) -> str:
        from rheoid.results.summary.terminal import printable

        return f"<{type(self).__name__} | {printable(self.summarise().headline)}>"

    def __str__(self) -> str:
        from rheoid.results.summary.terminal import as_text

        return as_text(self.summarise())

    def _repr_html_(self) -> str:
        from rheoid.results.summary.notebook import as_html

        return as_html(self.summarise())
