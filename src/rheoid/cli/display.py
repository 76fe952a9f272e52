"""Progress and results on a terminal. Users' text is never read as markup."""

import sys
import textwrap
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from rich.table import Table

if TYPE_CHECKING:
    from rheoid.results import Estimate, Identification

NOTES = 4
COLOURS = {"recommended": "green", "tie": "yellow", "linear": "yellow", "inadequate": "red"}


@contextmanager
def show_progress() -> Iterator[Callable[[str], None]]:
    """A live line on a terminal. In a log, a line for each new kind of stage."""
    console = Console(stderr=True)
    if not console.is_terminal:
        seen, lock = set(), threading.Lock()

        def log(stage: str) -> None:
            with lock:
                if (kind := stage.split()[0]) not in seen:
                    seen.add(kind)
                    print(f"{stage}...", file=sys.stderr, flush=True)

        yield log
        return
    parts = (
        SpinnerColumn("line"),
        TimeElapsedColumn(),
        TextColumn("{task.description}", markup=False),
    )
    with Progress(*parts, console=console, transient=True) as bar:
        task = bar.add_task("Starting")
        yield lambda stage: bar.update(task, description=stage)


class Screen(Console):
    """Standard output, with no markup."""

    def __init__(self) -> None:
        super().__init__(markup=False, emoji=False, highlight=False, soft_wrap=True)
        if not self.is_terminal:
            self.width = 120

    def say(self, text: str, indent: str = "", style: str = "") -> None:
        wrapped = textwrap.fill(
            text,
            min(self.width, 100),
            initial_indent=indent,
            subsequent_indent=" " * len(indent),
            break_long_words=False,
            break_on_hyphens=False,
        )
        self.print(wrapped, style=style)


def show_result(result: "Identification", paths: Sequence[Path]) -> None:
    console = Screen()
    for note in result.notes:
        console.say(note.message, "note: ", "dim")
    table = Table(
        "model", "weight", "nrmse", "worst", "parameters (90% interval)", box=None, pad_edge=False
    )
    for each in result.ranking:
        parameters = "\n".join(
            parameter_text(name, value) for name, value in each.parameters.items()
        )
        name = each.model + " (tied)" * each.tied
        table.add_row(
            name, f"{each.weight:.3f}", f"{each.nrmse:.4f}", f"{each.worst_nrmse:.4f}", parameters
        )
    console.print()
    console.print(table, soft_wrap=False)
    best = result.ranking[0]
    modes = ", ".join(f"{m.modulus:.3g} Pa at {m.relaxation_time:.3g} s" for m in best.modes)
    console.print()
    console.say(f"Modes of {best.model}: {modes}; solvent {best.solvent_viscosity:.3g} Pa s.")
    console.print()
    for warning in result.warnings:
        if warning.message != result.verdict.message:
            console.say(warning.message, "warning: ")
    if (bands := result.banding) and all(w.message != bands.message for w in result.warnings):
        console.say(bands.message, "note: ", "dim")
    console.print()
    console.say(result.verdict.message, style=f"bold {COLOURS[result.verdict.kind]}")
    if advice := result.next_test:
        console.print()
        console.say(advice.message, "next test: ", "bold")
        for line in filter(None, (advice.extension_message, advice.limits_message)):
            console.say(line, " " * len("next test: "))
    console.print(f"\nWrote {', '.join(map(str, paths))}")


def parameter_text(name: str, estimate: "Estimate") -> str:
    remarks = ", not identified" * (not estimate.identified)
    remarks += f", at {estimate.at_bound} bound" if estimate.at_bound else ""
    return f"{name} {estimate.value:.3g} ({estimate.low:.3g} to {estimate.high:.3g}){remarks}"
