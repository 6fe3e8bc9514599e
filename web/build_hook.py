"""Builds the page while the package is built, so that an installed Headstart needs neither Node nor a CDN."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class PageBuild(BuildHookInterface):  # type: ignore[type-arg]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        npm = shutil.which("npm")
        if npm is None:
            raise RuntimeError(
                "Installing Headstart from source builds its page, which needs Node.js 20 or later. "
                "Install it from https://nodejs.org, or install a built wheel."
            )
        editable, web = version == "editable", Path(self.root, "web")
        subprocess.run([npm, "ci", "--include=dev" if editable else "--omit=dev"], cwd=web, check=True)
        subprocess.run([npm, "run", "build"], cwd=web, check=True)
        if not editable:
            build_data["force_include"]["exported_models"] = "headstart/exported_models"
