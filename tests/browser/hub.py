"""A real JupyterHub on loopback, with the configuration that docs/hub.md gives."""

import os
import re
import secrets
import shutil
import subprocess
import sys
import sysconfig
import textwrap
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from lab import free_port

MANUAL = Path(__file__).parents[2] / "docs" / "hub.md"
PROXY = "configurable-http-proxy@5.3.0"
NO_NEWS = [  # so that JupyterLab asks no other host
    "--LabApp.news_url=None",
    "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
]
IDLE = "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus == 'idle'"


class Hub:
    def __init__(self, folder):
        self.folder, self.homes = folder, folder / "home"
        self.url, self.password = f"http://127.0.0.1:{free_port()}", secrets.token_hex(8)

    def configure(self):
        """What a university's hub has already, and then the lines from the manual."""
        settings = {
            "JupyterHub.bind_url": self.url,
            "JupyterHub.hub_bind_url": f"http://127.0.0.1:{free_port()}",
            "ConfigurableHTTPProxy.api_url": f"http://127.0.0.1:{free_port()}",
            "JupyterHub.authenticator_class": "dummy",
            "DummyAuthenticator.password": self.password,
            "Authenticator.allow_all": True,
            "JupyterHub.spawner_class": "simple",  # needs no system accounts
            "SimpleLocalProcessSpawner.home_dir_template": f"{self.homes}/{{username}}",
            "Spawner.args": ["--allow-root", "--LabApp.expose_app_in_browser=True", *NO_NEWS],
            "Spawner.http_timeout": 300,
        }
        ours = re.search(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)[1]
        lines = [f"c.{name} = {value!r}" for name, value in settings.items()]
        config = self.folder / "jupyterhub_config.py"
        config.write_text("\n".join([*lines, textwrap.dedent(ours)]), encoding="utf-8")

    @contextmanager
    def log_in(self, browser, name):
        """Yield the page that this student lands on, once its kernel is ready."""
        with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
            page = context.new_page()
            page.set_default_timeout(300_000)
            page.goto(self.url)
            page.get_by_label("Username").fill(name)
            page.get_by_label("Password").fill(self.password)
            page.keyboard.press("Enter")
            page.wait_for_function(IDLE)
            yield page


def open_notebook(page, path):
    path = f"least-squares-course/{path}"
    page.evaluate("path => { jupyterapp.commands.execute('docmanager:open', {path}) }", path)
    page.wait_for_function("path => jupyterapp.shell.currentWidget?.context.path == path", arg=path)
    page.wait_for_function(IDLE)


@contextmanager
def jupyterhub(folder):
    hub = Hub(folder)
    hub.configure()
    npm = shutil.which("npm") or "npm"
    subprocess.run([npm, "install", "--silent", "--prefix", folder, PROXY], check=True)
    path = [
        sysconfig.get_path("scripts"),
        str(folder / "node_modules" / ".bin"),
        *os.get_exec_path(),
    ]
    env = os.environ | {"PATH": os.pathsep.join(path)}
    with (folder / "log").open("w") as log:
        command = [sys.executable, "-m", "jupyterhub"]
        hub.process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
    try:
        for _ in range(1500):
            try:
                urllib.request.urlopen(f"{hub.url}/hub/api").close()
                break
            except OSError:
                if hub.process.poll() is not None:
                    raise RuntimeError((folder / "log").read_text()) from None
                time.sleep(0.2)
        yield hub
    finally:
        hub.process.terminate()  # the hub stops its proxy and the students' servers
        hub.process.wait(120)
