"""A run's state on disk, so that it can go on after an interruption."""

import pickle
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch

from headstart.errors import InputError


def save_checkpoint(path: Path, run: Mapping[str, Any], parts: Mapping[str, Any], progress: Mapping[str, Any]) -> None:
    """`run` says which run this is; each of `parts` has a `state_dict`. A crash leaves the last checkpoint whole."""
    states = {name: part.state_dict() for name, part in parts.items()}
    partial = path.with_name(f"{path.name}.partial")
    torch.save({"run": run, "states": states, "progress": progress}, partial)
    partial.replace(path)


def load_checkpoint(path: Path, run: Mapping[str, Any], parts: Mapping[str, Any]) -> dict[str, Any] | None:
    """Restore `parts` and give the saved progress, or None if there is no checkpoint."""
    if not path.exists():
        return None
    try:
        saved = torch.load(path, map_location="cpu", weights_only=True)
    except (RuntimeError, EOFError, OSError, pickle.UnpicklingError) as error:
        raise InputError(f"{path} is not a checkpoint that can be read. Delete it to start afresh.") from error
    if changed := [name for name in run if saved["run"].get(name) != run[name]]:
        raise InputError(
            f"{path} is from an unfinished run that differs in: {', '.join(changed)}. "
            "Repeat that run's command to finish it, or delete the file to start afresh."
        )
    for name, part in parts.items():
        part.load_state_dict(saved["states"][name])
    return saved["progress"]
