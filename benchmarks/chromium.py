"""Headless Chromium with software WebGL, for the browser tests and benchmarks."""

import os
import shutil

from playwright.async_api import Browser, Playwright

_FLAGS = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--disable-quic", "--disable-background-networking"]


async def launch(playwright: Playwright) -> Browser:
    """The one named by $CHROMIUM, or else the one on the PATH, or else Playwright's own."""
    path = os.environ.get("CHROMIUM") or shutil.which("chromium")
    return await playwright.chromium.launch(executable_path=path, args=_FLAGS)
