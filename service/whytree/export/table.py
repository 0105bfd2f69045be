"""A scorecard's points as CSV."""

from whytree.errors import InvalidInput
from whytree.evaluate.points_table import PointsLine, points_table
from whytree.export.spreadsheet import csv_lines
from whytree.model.routing import Router


def points_as_csv(router: Router) -> str:
    if not (lines := points_table(router)):
        raise InvalidInput(
            "not_exportable",
            "Only a scorecard has a table of points. For a tree, use `format=text` or `policy`.",
        )
    rows = [line.model_dump() for line in lines]
    columns = {
        name: [None if row[name] is None else str(row[name]) for row in rows]
        for name in PointsLine.model_fields
    }
    return "".join(f"{line}\n" for line in (",".join(columns), *csv_lines(columns)))
