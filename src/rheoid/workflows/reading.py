"""The tests in some data, as records."""

from collections.abc import Sequence

from rheoid.measurements import Measurement
from rheoid.readers import read_all
from rheoid.results.measured import Measurements
from rheoid.workflows.files import Data, sources


def read(data: Data, columns: Sequence[str] = (), select: Sequence[str] = ()) -> Measurements:
    """The tests in some files or tables, in SI units.

    `data` is a path, a folder, a pattern such as "runs/*.csv", a data frame, a mapping of headers
    to columns, a 2-D array, or a list of those. `columns` say what a file does not, as in
    "4=time[s]" or "Strain=strain[%]". `select` chooses tests by number, as in "2,5-8", or by part
    of their names. A source in which no test can be read with certainty is refused.
    """
    items = sources(data)
    tables = [item for item in items if not isinstance(item, Measurement)]
    others = [item for item in items if isinstance(item, Measurement)]
    return Measurements([*read_all(tables, columns, select), *others])
