"""A path to its sheets: one for a text file, one for each worksheet of a workbook."""

import io
import pickle
import subprocess
import sys
import zipfile
from pathlib import Path

from rheoid.errors import InputError
from rheoid.readers.layout import worksheets
from rheoid.readers.layout.sheets import Sheet

SIZE_LIMIT = 500_000_000
_ZIP, _OLE = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
# A lone "°C" or "µm" among numbers is also valid Chinese, and would be read as that. Text in
# other code pages garbles its own words as Latin, however messy that looks (hence no threshold
# to speak of), but keeps its numbers and English names.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252", "latin_1"]
_STRIDE = 1 << 18
_EXPORT = "Export the test from the instrument's software as text, CSV or an Excel workbook."


def load(path: Path) -> list[Sheet]:
    data = contents(path)
    return _workbook(path, data) if data.startswith((_ZIP, _OLE)) else [_text(path, data)]


def contents(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise InputError(f"{path}: this is a folder. Name the files in it, as in {path / '*'}.")
        _check_size(path, path.stat().st_size, "the file")
        with path.open("rb") as file:
            data = file.read(SIZE_LIMIT + 1)  # A pipe has no size until it is read.
    except FileNotFoundError:
        raise InputError(f"{path}: there is no such file. Check the path.") from None
    except OSError as error:
        raise InputError(
            f"{path}: the file cannot be opened ({error.strerror}). "
            "Check the path and its permissions, and close any program that has it open."
        ) from None
    _check_size(path, len(data), "the file")
    if not data or data.isspace():
        raise InputError(f"{path.name}: the file is empty. {_EXPORT}")
    return data


def _check_size(path: Path, size: int, what: str) -> None:
    if size > SIZE_LIMIT:
        raise InputError(
            f"{path.name}: {what} is {size / 1e6:.0f} MB, over the limit of "
            f"{SIZE_LIMIT / 1e6:.0f} MB. Export fewer cycles, or each test to its own file."
        )


def _text(path: Path, data: bytes) -> Sheet:
    from charset_normalizer import from_bytes

    if (match := from_bytes(_telling(data), cp_isolation=_ENCODINGS, threshold=99).best()) is None:
        raise InputError(f"{path.name}: this is neither text nor a workbook. {_EXPORT}")
    if match.encoding not in ("ascii", "utf_8"):
        data = data.decode(match.encoding, errors="replace").encode()
    return Sheet.from_utf8(data)


def _telling(data: bytes) -> bytes:
    """`data` without the long tail of plain numbers, which says nothing about its encoding."""
    ends = range(0, len(data), _STRIDE)
    last = next((i for i in reversed(ends) if not data[i : i + _STRIDE].isascii()), 0)
    return data[: last + 2 * _STRIDE]


def _workbook(path: Path, data: bytes) -> list[Sheet]:
    if data.startswith(_ZIP):
        try:
            items = zipfile.ZipFile(io.BytesIO(data)).infolist()
        except Exception as error:  # Damage shows as any of half a dozen kinds of error.
            raise _damaged(path, error) from None
        _check_size(path, sum(item.file_size for item in items), "the unpacked workbook")
    # -P keeps this folder, whose `numbers` would hide Python's own, off the program's path.
    command = [sys.executable, "-P", worksheets.__file__, str(SIZE_LIMIT)]
    run = subprocess.run(command, input=data, capture_output=True, check=False)
    if run.returncode == 0:
        outcome, answer = pickle.loads(run.stdout)
    elif b"memory allocation" in run.stderr:
        outcome, answer = "large", "a cell lies far from the rest, or the file is damaged"
    else:
        outcome, answer = "damaged", "its reader stopped"
    if outcome == "damaged":
        raise _damaged(path, answer)
    if outcome == "large":
        raise InputError(
            f"{path.name}: the workbook is too large to read ({answer}). The limit is "
            f"{worksheets.MOST_CELLS // 10**6} million cells, counting empty ones. Delete any "
            "stray cells beyond the tables, or export the sheet as text."
        )
    return [Sheet.from_cells(name, answer.pop(name)) for name in list(answer)]


def _damaged(path: Path, cause: object) -> InputError:
    return InputError(
        f"{path.name}: the workbook is damaged, encrypted or not a workbook ({cause}). "
        "Open it in a spreadsheet, delete any stray cells far from the tables and save it again "
        "as .xlsx, or export it as text."
    )
