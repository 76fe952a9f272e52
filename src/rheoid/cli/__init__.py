"""Parse, call one workflow, print. Each command imports what it needs only when it runs."""

import io
import sys
from typing import Annotated

import typer

from rheoid.cli.batch import batch
from rheoid.cli.blow import blow
from rheoid.cli.demo import demo
from rheoid.cli.design import design
from rheoid.cli.estimate import estimate
from rheoid.cli.export import export
from rheoid.cli.identify import identify
from rheoid.cli.inspect import inspect
from rheoid.cli.laos import laos
from rheoid.cli.monitor import monitor
from rheoid.cli.reproduce import reproduce
from rheoid.cli.simulate import simulate
from rheoid.cli.solid import solid
from rheoid.cli.train import train
from rheoid.errors import InputError

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    demo,
    inspect,
    laos,
    identify,
    batch,
    train,
    estimate,
    design,
    monitor,
    blow,
    simulate,
    export,
    reproduce,
):
    app.command()(command)
app.add_typer(solid, name="solid")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"rheoid {version('rheoid')}")
        raise typer.Exit


@app.callback()
def _rheoid(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Turn rheometer data into a constitutive model that you can trust."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")  # not every console has every letter
    try:
        app(prog_name="rheoid")
    except InputError as refusal:
        print(f"rheoid: {refusal}", file=sys.stderr)
        sys.exit(2)
