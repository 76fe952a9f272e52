"""OpenFOAM's dictionary syntax."""

from collections.abc import Iterable, Iterator, Mapping

from rheoid.export.comments import comment

# A mapping is a dictionary. A list holds dictionaries, each under its name or under "".
Entries = Mapping[str, "str | float | Entries | list[Entries]"]


def dictionary(name: str, notes: Iterable[str], entries: Entries) -> str:
    """A whole file. The notes, which may hold any text, stay comments."""
    header = {"version": "2.0", "format": "ascii", "class": "dictionary", "object": name}
    parts = [
        [comment(note, "// ") for note in notes],
        _lines({"FoamFile": header}),
        _lines(entries),
    ]
    return "\n\n".join("\n".join(lines) for lines in parts) + "\n"


def number(value: float) -> str:
    return f"{value:.15g}"


def _lines(entries: Entries) -> Iterator[str]:
    for key, value in entries.items():
        if isinstance(value, Mapping):
            yield from _block(key, "{", _lines(value), "}")
        elif isinstance(value, list):
            yield from _block(key, "(", (line for each in value for line in _lines(each)), ");")
        else:
            yield f"{key:15} {value if isinstance(value, str) else number(value)};"


def _block(key: str, opening: str, lines: Iterable[str], closing: str) -> Iterator[str]:
    return filter(None, [key, opening, *(f"    {line}" for line in lines), closing])
