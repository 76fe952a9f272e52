"""Files to measurements.

    files -> sheets -> tables -> columns -> steps -> kinds -> measurements

`layout` finds tables, `meaning` understands their columns, and `shear` and `tensile` make records.
All rest on `words`, where names of columns live in `vocabulary.toml` and units in `units.txt`.
What is peculiar to one vendor is in `meaning.dialects`.
"""

from rheoid.readers.reading import Found, read, read_all, read_paths, survey

__all__ = ["Found", "read", "read_all", "read_paths", "survey"]
