"""Voilà, set up to serve one notebook as slides to this machine alone."""

import logging
import threading
import webbrowser
from functools import partial
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from nbconvert.preprocessors import CoalesceStreamsPreprocessor
from nbformat import NotebookNode
from tornado.ioloop import IOLoop
from tornado.web import RequestHandler
from traitlets import Bool
from traitlets.config import Config
from voila.app import Voila

from . import deck

HERE = Path(__file__).parent
REVEAL = distribution("sphinx-revealjs").locate_file("sphinx_revealjs/_static/revealjs/dist")


def _set_cookie(handler: RequestHandler, notebook: Any, cwd: str) -> None:
    """Without this cookie a page cannot stop its kernel, and each reload would leave one behind."""
    handler.xsrf_token  # noqa: B018  (reading it sets the cookie)


def _slides(cells: list[NotebookNode], everything: bool) -> list[deck.Slide]:
    """The deck of the cells that have just run, whose printed text arrived in pieces."""
    notebook, _ = CoalesceStreamsPreprocessor().preprocess(NotebookNode(cells=cells), {})
    return deck.slides(notebook.cells, everything)


class Slides(Voila):
    """Each visit runs the notebook in a kernel of its own, which then drives the demos."""

    everything = Bool(False, help="Add the slides beyond the lecture.").tag(config=True)

    def load_config_file(self, *args: Any, **kwargs: Any) -> None:
        """Take these settings in place of any voila.json, which was written for something else."""
        config = Config()
        config.Voila.ip = "127.0.0.1"
        config.Voila.auto_token = True
        config.Voila.log_level = logging.ERROR
        config.Voila.tornado_settings = {"allow_remote_access": False, "ws_ping_timeout": 30_000}
        config.VoilaConfiguration.allow_template_override = "NO"
        config.VoilaConfiguration.allow_theme_override = "NO"
        config.VoilaConfiguration.show_tracebacks = True
        # nbgrader brings two extensions for JupyterLab that fail in Voilà.
        unwanted = ["@jupyter/nbgrader", "@jupyter-notebook/lab-extension"]
        config.VoilaConfiguration.extension_denylist = unwanted
        config.VoilaConfiguration.prelaunch_hook = _set_cookie
        config.VoilaExecutor.allow_errors = True  # one failed cell must not end the lecture
        config.VoilaExporter.filters = {
            "slides": partial(_slides, everything=self.everything),
            "shows_code": deck.shows_code,
        }
        self.update_config(config)

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths.insert(0, str(HERE))
        self.static_paths[:0] = [str(HERE / "static"), str(REVEAL)]

    def listen(self) -> None:
        IOLoop.current().add_callback(self.announce)  # by then the port is known
        super().listen()

    def announce(self) -> None:
        print(f"The slides are at {self.address}\nCtrl+C stops them.", flush=True)

    def launch_browser(self) -> None:
        """Voilà's own would leave out the token."""
        threading.Thread(target=webbrowser.open, args=[self.address], daemon=True).start()

    @property
    def address(self) -> str:
        return f"{self.connection_url}?token={self.identity_provider.token}"


if __name__ == "__main__":
    Slides.launch_instance()
