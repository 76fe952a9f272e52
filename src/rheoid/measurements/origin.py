"""Where a test came from, how it was read, and what it was measured with."""

from dataclasses import dataclass, field, replace
from typing import Literal


def joined(*names: str) -> str:
    """One name from those that are not empty."""
    return ", ".join(filter(None, names))


@dataclass(frozen=True)
class Note:
    """Something the user should know: a stable `code` for programs, a `message` for people."""

    code: str
    message: str


@dataclass(frozen=True)
class Source:
    """Where a test came from: the file, and the sheet or step within it."""

    file: str = ""
    step: str = ""
    folder: str = field(default="", repr=False, compare=False)  # tells files of one name apart

    @property
    def place(self) -> str:
        return joined(self.file, self.step)

    @property
    def path(self) -> tuple[str, str]:
        return self.folder, self.file

    def within(self, *names: str) -> "Source":
        """A part of this step."""
        return replace(self, step=joined(self.step, *names))


@dataclass(frozen=True)
class Reading:
    """How a column, counted from 1, was understood.

    `basis` says where the unit came from: `file`, `option`, `format`, `data` or `assumed`.
    """

    number: int
    header: str
    quantity: str | None
    unit: str | None
    basis: str | None
    used: bool


@dataclass(frozen=True)
class Geometry:
    """The measuring system, as far as the file describes it.

    Between parallel plates the strain grows with the radius: `radius_fraction` is where, from the
    centre to the rim, the reported strain is. `inertia` is that of the instrument and geometry,
    as stress per acceleration of strain (Pa s^2). `gap` is in metres.
    """

    kind: Literal["plate", "cone", "cylinder"] | None = None
    radius_fraction: float = 1.0
    gap: float | None = None
    inertia: float | None = None
