"""Policies by name, or from a researcher's own file."""

import inspect
import runpy
from collections.abc import Callable
from functools import partial
from pathlib import Path

from headstart.errors import InputError
from headstart.streaming.policies import DataSaver, DownloadAll, GainPerByte, Policy, VisibleOnly

BUILT_IN: dict[str, type[Policy]] = {each.name: each for each in (GainPerByte, DataSaver, VisibleOnly, DownloadAll)}
_MODULE = "headstart_policy_file"


def load_policy(name: str) -> Callable[[], Policy]:
    """What makes the policy: one of `BUILT_IN`, `data-saver:CHANCE`, or the one in a Python file."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name.startswith(f"{DataSaver.name}:"):
        return partial(DataSaver, _chance(name))
    path = Path(name).expanduser()
    if path.suffix != ".py" or not path.is_file():
        raise InputError(
            f"{name} is neither a policy's name nor a Python file. Give {', '.join(BUILT_IN)}, "
            "oracle (in replay only) or the path of a .py file."
        )
    return _from_file(path)


def _chance(name: str) -> float:
    try:
        chance = float(name.partition(":")[2])
    except ValueError:
        chance = 0
    if not 0 < chance < 1:
        raise InputError(f"{name} needs a chance between 0 and 1 after the colon, as in data-saver:0.2.")
    return chance


def _from_file(path: Path) -> type[Policy]:
    try:
        defined = runpy.run_path(str(path), run_name=_MODULE).values()
        own = [each for each in defined if inspect.isclass(each) and each.__module__ == _MODULE]
        policies = [each for each in own if issubclass(each, Policy) and not inspect.isabstract(each)]
        for policy in policies:
            policy()
    except Exception as error:
        raise InputError(f"{path} could not be loaded: {type(error).__name__}: {error}") from error
    if len(policies) != 1:
        raise InputError(
            f"{path} defines {len(policies)} policies. It needs one subclass of headstart.streaming.policies.Policy, "
            "with a `priorities` method."
        )
    # Or it would be recorded under the name of the built-in policy that it extends.
    if "name" not in vars(policies[0]):
        policies[0].name = path.stem
    return policies[0]
