"""Real JupyterLab in the system's Chromium, for the browser tests and the demo benchmark."""

import json
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import nbformat

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("google-chrome")
    if not path:
        raise RuntimeError("Install Chromium, or set CHROMIUM to its executable.")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=CHROMIUM_FLAGS)
        yield browser
        browser.close()


@contextmanager
def server(command, cwd):
    """Run a command that starts a Jupyter server, with its default settings. Yield (url, token)."""
    port, token = free_port(), secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as home:
        config = {"ServerApp": {"allow_root": True, "ip": "127.0.0.1"}}
        config["LabApp"] = {"expose_app_in_browser": True, "open_browser": False}
        for name in ("jupyter_server_config.json", "jupyter_lab_config.json"):
            Path(home, name).write_text(json.dumps(config))
        env = os.environ | {
            "JUPYTER_PORT": str(port),
            "JUPYTER_TOKEN": token,
            "JUPYTER_CONFIG_DIR": home,
            "JUPYTER_DATA_DIR": f"{home}/data",
            "IPYTHONDIR": f"{home}/ipython",
            "JUPYTERLAB_SETTINGS_DIR": f"{home}/settings",
            "JUPYTERLAB_WORKSPACES_DIR": f"{home}/workspaces",
        }
        log, url = Path(home, "log"), f"http://127.0.0.1:{port}"
        with log.open("w") as output:
            process = subprocess.Popen(command, cwd=cwd, env=env, stdout=output, stderr=output)
        try:
            for _ in range(600):
                try:
                    urllib.request.urlopen(f"{url}/api").close()
                    break
                except OSError:
                    if process.poll() is not None:
                        raise RuntimeError(log.read_text()) from None
                    time.sleep(0.2)
            yield url, token
        finally:
            process.terminate()
            process.wait(60)


class Lab:
    """A browser on a JupyterLab that serves `folder`."""

    def __init__(self, browser, url, token, folder):
        self.browser, self.url, self.token, self.folder = browser, url, token, Path(folder)

    def write(self, name, *sources):
        cells = [nbformat.v4.new_code_cell(source) for source in sources]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, self.folder / name)
        return name

    @contextmanager
    def open(self, path, size=(1024, 768), **options):
        """Yield this notebook's page. `page.problems` lists errors and outside requests."""
        context = self.browser.new_context(
            viewport={"width": size[0], "height": size[1]}, **options
        )
        page = context.new_page()
        page.set_default_timeout(120_000)
        page.problems = problems = []
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda m: m.type == "error" and problems.append(m.text))
        local = (self.url, "data:", "blob:")
        page.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
        workspace = secrets.token_hex(4)
        page.goto(f"{self.url}/lab/workspaces/{workspace}/tree/{path}?token={self.token}")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"
        )
        try:
            yield page
        finally:
            page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
            context.close()


@contextmanager
def jupyterlab(folder, command=None):
    """LAB_PYTHON names another interpreter whose JupyterLab to try, such as a conda one."""
    command = command or [os.environ.get("LAB_PYTHON", sys.executable), "-m", "jupyterlab"]
    with server(command, folder) as (url, token), chromium() as browser:
        yield Lab(browser, url, token, folder)


def command(page, name, **arguments):
    page.evaluate(
        "async ([n, a]) => { await jupyterapp.commands.execute(n, a) }", [name, arguments]
    )


def run_all(page, demos=0):
    command(page, "notebook:run-all-cells")
    page.wait_for_function(f"document.querySelectorAll('.lsq-demo .lsq-note').length >= {demos}")
