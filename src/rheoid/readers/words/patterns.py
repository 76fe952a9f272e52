"""The file patterns that confine an option to some of a command's files."""

import glob
from pathlib import Path, PurePosixPath


def matches(pattern: str, path: Path) -> bool:
    """Whether the path ends as the glob does, with either slash and in any letter case."""
    pattern += "*" * pattern.endswith(("/", "\\"))
    # The whole path names the folder even from inside it; a name may hold brackets of its own.
    return bool(_plain(pattern).parts) and any(
        _plain(place).match(str(_plain(form)))
        for place in (path, path.absolute())
        for form in (pattern, glob.escape(pattern))
    )


def _plain(path: Path | str) -> PurePosixPath:
    return PurePosixPath(str(path).replace("\\", "/").casefold())
