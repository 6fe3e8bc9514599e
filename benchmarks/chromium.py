"""Headless Chromium with software WebGL, for the browser tests and benchmarks."""

import os
import shutil

from playwright.async_api import Browser, Playwright

_FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic", "--disable-background-networking"]


async def launch(playwright: Playwright) -> Browser:
    """The one named by $CHROMIUM, or else one on the PATH, or else Playwright's own.

    The headless shell comes first: the full browser builds a window for each visitor, which takes a second of CPU.
    """
    path = os.environ.get("CHROMIUM") or shutil.which("chromium-headless-shell") or shutil.which("chromium")
    return await playwright.chromium.launch(executable_path=path, args=_FLAGS)
