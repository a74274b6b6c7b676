"""Node, and headless Chromium with a server for it."""

import shutil
import threading
from contextlib import contextmanager

from playwright.sync_api import sync_playwright
from serve_isolated import server_for

from harness import ROOT

NODE = ROOT / "build-sysroots/emscripten/bin/node"


@contextmanager
def serve(folder, headers):
    """Gives the folder's URL."""
    with server_for(folder, headers=headers) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


@contextmanager
def chromium():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))
