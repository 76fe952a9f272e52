"""From the files that there are so far to x against age."""

from collections.abc import Sequence
from datetime import datetime

from threadpoolctl import threadpool_limits

from rheoid.errors import InputError
from rheoid.results.monitoring import Monitoring
from rheoid.workflows.arguments import checked
from rheoid.workflows.files import Data, as_items, files_in
from rheoid.workflows.monitoring.follower import Follower, Options
from rheoid.workflows.options import Progress, Select, silent

MAX_FILES = 5000


@checked
def monitor(
    data: Data,
    *,
    method: str = "posterior",
    ages: Sequence[str] = (),
    mixed: str | datetime | None = None,
    interval: str | float | None = None,
    inertia: float | None = None,
    solvent_viscosity: float | None = None,
    confidence: float = 0.95,
    columns: Sequence[str] = (),
    select: Select = (),
    seed: int = 0,
    progress: Progress = silent,
) -> Monitoring:
    """The noise temperature x against age, from three-tone records and frequency sweeps.

    `data` is a path, a folder, a pattern such as "runs/*.csv", a data frame, a record, or a list
    of those. `columns` say what a file does not, as in "4=time[s]". `select` chooses tests
    within each file, by their numbers there or by part of their names. A folder is searched to any
    depth.

    A test's age is read from its file or the file's name, unless `ages` state it, as in
    "run3.csv=15min". `mixed` is when the sample was made. `interval` is the time from one test to
    the next, in seconds or as in "5min". The instrument's `inertia` (Pa s^2) and the
    `solvent_viscosity` (Pa s) are found from the data unless they are given. `method` is
    "posterior", or the paper's "network". An alarm is raised at the probability `confidence`.

    The same `seed` gives the same result. `progress`, such as `print`, is called with each stage.
    """
    options = Options(
        method=method,
        ages=ages,
        mixed=None if mixed is None else str(mixed),
        interval=interval,
        inertia=inertia,
        solvent_viscosity=solvent_viscosity,
        confidence=confidence,
        columns=columns,
        select=select,
        seed=seed,
    )
    items = list(files_in(as_items(data)))
    if not 0 < len(items) <= MAX_FILES:
        raise InputError(f"{len(items)} files were found. Give from 1 to {MAX_FILES}.")
    with threadpool_limits(1):
        result = Follower(options).take(items, progress)
    if not result.points:
        raise InputError(" ".join(each.message for each in result.warnings[:3]))
    return result
