"""The tests that `read` returns, as a list that shows itself in brief."""

from rheoid.measurements import Measurement
from rheoid.measurements.display import span
from rheoid.results.digits import celsius
from rheoid.results.summary import MOST, Summarised, Summary, Table, counted, messages, more


class Measurements(Summarised, list[Measurement]):
    def __repr__(self) -> str:
        return str(self)  # a list is expected to show what it holds

    def summarise(self) -> Summary:
        rows = [
            [
                str(index),
                each.kind,
                each.name,
                celsius(each.temperature) if each.temperature else "",
                str(max(map(len, each.arrays.values()), default=0)),
                "\n".join(
                    f"{name} {span(values)}" for name, values in list(each.arrays.items())[:3]
                ),
            ]
            for index, each in enumerate(self[:MOST])
        ]
        columns = "index", "kind", "name", "temperature", "points", "ranges, in SI units"
        return Summary(
            counted(len(self), "test"),
            body=[Table(columns, rows), *more(len(self) - MOST)],
            notes=messages((note for each in self for note in each.notes), 4),
        )
