"""`headstart train`: the only commands that need torch."""

import json
from importlib.util import find_spec
from pathlib import Path

import click

from headstart.cli.options import json_option
from headstart.cli.trace_options import input_option, traces_argument
from headstart.errors import InputError

_LEAST_TRAINING_S, _LEAST_VALIDATION_S = 60.0, 6.0

_out_option = click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), required=True, help="The file to write."
)
_force_option = click.option("--force", is_flag=True, help="Replace the file if it exists.")
_seed_option = click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="Decides everything random.")


@click.group()
def train() -> None:
    """Train models. Needs the `train` extra."""


@train.command()
@traces_argument
@_out_option
@click.option("--epochs", type=click.IntRange(1), default=50, help="Each has up to 200,000 fresh examples.")
@_seed_option
@input_option
@_force_option
@json_option
def forecaster(
    sources: tuple[Path, ...], out: Path, epochs: int, seed: int, inputs: tuple[str, ...], force: bool, as_json: bool
) -> None:
    """Train a viewport forecaster and export it to ONNX.

    TRACES are Parquet or CSV tables, folders of them, or data folders with recordings. A splits.json beside them
    is followed; otherwise a fifth of the viewers is held out for validation. It runs on CUDA when that is there.
    To go on after an interruption, run the same command again.
    """
    _prepare(out, force)
    from headstart.recordings.splits import load_parts
    from headstart_trainer.forecaster import train as run
    from headstart_trainer.forecaster.examples import usable

    parts = load_parts(sources, ["train", "validation"], inputs, seed)
    training = usable(parts["train"], "training", _LEAST_TRAINING_S)
    validation = usable(parts["validation"], "validation", _LEAST_VALIDATION_S)
    for selection in parts["train"]:
        click.echo(f"{selection.set_name}: {len(selection.traces)} traces, the {selection.rule}", err=True)
    checkpoint = out.with_name(f"{out.name}.checkpoint")
    report = run.train(training, validation, run.Settings(epochs=epochs, seed=seed), out, checkpoint)

    if as_json:
        click.echo(json.dumps({"out": str(out), **report}, indent=2))
        return
    errors = ", ".join(f"{error:.1f}° at {horizon:g} s" for horizon, error in report["validation_error_deg"].items())
    click.echo(f"Kept epoch {report['best_epoch']} of {epochs}. Validation error: {errors}.")
    click.echo(f"Wrote {out}. It differs from torch by at most {report['export_difference']:.1g}.")


@train.command()
@traces_argument
@_out_option
@_seed_option
@input_option
@_force_option
def baselines(sources: tuple[Path, ...], out: Path, seed: int, inputs: tuple[str, ...], force: bool) -> None:
    """Fit the spreads of no-motion and constant-velocity.

    This makes the shipped baseline_spreads.json, from the training part of TRACES.
    """
    _prepare(out, force)
    from headstart.recordings.splits import load_parts
    from headstart_trainer.forecaster.examples import usable
    from headstart_trainer.forecaster.spreads import fit_spreads

    training = usable(load_parts(sources, ["train"], inputs, seed)["train"], "training", _LEAST_TRAINING_S)
    out.write_text(json.dumps(fit_spreads(training, seed)) + "\n", encoding="utf-8")
    click.echo(f"Wrote {out}.")


def _prepare(out: Path, force: bool) -> None:
    """Fail now, not after the run."""
    if missing := [package for package in ("torch", "onnx", "onnxscript") if find_spec(package) is None]:
        raise InputError(
            f"Training needs {', '.join(missing)}, which serving does without. "
            "Install Headstart with its `train` extra: in a checkout, pip install '.[train]'."
        )
    if out.exists() and not force:
        raise InputError(f"{out} exists. Choose another name, or add --force to replace it.")
    out.parent.mkdir(parents=True, exist_ok=True)
