"""A table's file."""

from rheoid.results.tables.rows import Columns
from rheoid.workflows.tables import csv_text


def as_csv(columns: Columns) -> str:
    """Truth is spelt as it is in JSON."""
    return csv_text(
        {
            header: [str(cell).lower() if isinstance(cell, bool) else cell for cell in cells]
            for header, cells in columns.items()
        }
    )
