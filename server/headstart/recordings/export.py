"""Recordings out of the store: as files for people, and as one table of poses for training and evaluation."""

from collections import Counter
from collections.abc import Collection
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv, parquet
from tqdm import tqdm

from headstart.errors import InputError
from headstart.recordings.reading import open_recordings
from headstart.recordings.sheets import SHEETS


def pose_table(data_dir: Path, inputs: Collection[str] | None) -> pa.Table:
    sheet = SHEETS["poses"]
    with open_recordings(data_dir, inputs) as recordings:
        return pa.concat_tables([sheet.schema.empty_table(), *map(sheet.table, recordings)])


def export(
    data_dir: Path, out_dir: Path, formats: Collection[str], inputs: Collection[str] | None, overwrite: bool = False
) -> dict[str, int]:
    """Writes each table in each format, holding one viewing in memory at a time. Returns each table's row count."""
    files = [f"{name}.{suffix}" for name in SHEETS for suffix in formats]
    if not overwrite and (taken := [file for file in files if (out_dir / file).exists()]):
        raise InputError(f"{out_dir / taken[0]} already exists. Choose another --out folder, or add --overwrite.")
    rows: Counter[str] = Counter()
    with open_recordings(data_dir, inputs) as recordings:
        if not recordings:
            kind = f" with input {' or '.join(inputs)}" if inputs else " yet"
            raise InputError(f"{data_dir} holds no viewings{kind}. Open a panorama under `headstart serve` first.")
        out_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        # Written aside and then moved, so that a stopped export never passes for a whole one.
        with TemporaryDirectory(dir=out_dir, prefix=".unfinished-") as scratch:
            with ExitStack() as stack:
                writers = {
                    (name, suffix): stack.enter_context(_WRITERS[suffix](f"{scratch}/{name}.{suffix}", sheet.schema))
                    for name, sheet in SHEETS.items()
                    for suffix in formats
                }
                for recording in tqdm(recordings, desc="Exporting", unit=" viewings", disable=None):
                    for name, sheet in SHEETS.items():
                        table = sheet.table(recording)
                        rows[name] += len(table)
                        for suffix in formats:
                            writers[name, suffix].write_table(_as_plain_text(table) if suffix == "csv" else table)
            for file in files:
                Path(scratch, file).replace(out_dir / file)
    return dict(rows)


_WRITERS = {"parquet": parquet.ParquetWriter, "csv": csv.CSVWriter}


def _as_plain_text(table: pa.Table) -> pa.Table:
    """Puts an apostrophe before text that a spreadsheet would run as a formula."""
    columns = [
        pc.replace_substring_regex(column, r"^(\s*[=+\-@])", r"'\1") if column.type == pa.string() else column
        for column in table.columns
    ]
    return pa.table(columns, schema=table.schema)
