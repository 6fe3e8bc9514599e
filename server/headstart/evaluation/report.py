"""A replay's figures and plots, as one HTML file that needs nothing else."""

import base64
from collections.abc import Mapping, Sequence
from pathlib import Path

import jinja2

from headstart.evaluation import plots
from headstart.evaluation.standings import Standing, standings_cells

_PLOTS = {
    "Blurry seconds": lambda rows: plots.bars(rows, "blurry_seconds"),
    "Missing detail": lambda rows: plots.bars(rows, "missing_detail"),
    "The blurry share of the view through a visit": plots.blur_over_time,
    "Blurry seconds against bytes": plots.blur_against_bytes,
}


def write_report(path: Path, rows: Sequence[Standing], about: Mapping[str, str]) -> None:
    templates = jinja2.Environment(loader=jinja2.PackageLoader("headstart.evaluation"), autoescape=True)
    header, *cells = standings_cells(rows)
    pictures = {title: base64.b64encode(plot(rows)).decode() for title, plot in _PLOTS.items()}
    page = templates.get_template("report.html").render(about=about, header=header, cells=cells, pictures=pictures)
    path.write_text(page, encoding="utf-8", errors="replace")
