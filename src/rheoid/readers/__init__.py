"""Files to measurements.

    files -> sheets -> tables -> columns -> steps -> kinds -> measurements

Each step knows only the one before it. Names of columns live in `vocabulary.toml`, units in
`units.txt`, and what is peculiar to one vendor in `dialects`.
"""

from rheoid.readers.reading import Found, read, read_all, read_paths, survey

__all__ = ["Found", "read", "read_all", "read_paths", "survey"]
