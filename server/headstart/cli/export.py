"""`headstart export`."""

import json
from pathlib import Path

import click

from headstart.cli.options import data_option, json_option

_FORMATS = ("parquet", "csv")


@click.command()
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default="export", help="The folder to write.")
@click.option("--format", "formats", type=click.Choice(_FORMATS), multiple=True, default=_FORMATS, help="Repeatable.")
@click.option(
    "--input",
    "inputs",
    type=click.Choice(["headset", "phone", "mouse", "simulated"]),
    multiple=True,
    help="Only viewings with this input. Repeatable. By default, all.",
)
@click.option("--overwrite", is_flag=True, help="Replace an earlier export in that folder.")
@data_option
@json_option
def export(
    out: Path, formats: tuple[str, ...], inputs: tuple[str, ...], overwrite: bool, data: Path, as_json: bool
) -> None:
    """Write the recordings as four tables: viewings, poses, events and tiles."""
    from headstart.recordings.export import export as write

    rows = write(data, out, set(formats), inputs or None, overwrite)
    counts = ", ".join(f"{name} ({count:,})" for name, count in rows.items())
    click.echo(json.dumps(rows) if as_json else f"Wrote {counts} to {out}")
