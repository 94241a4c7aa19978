"""The built website on a plain static host, for the browser tests and the site's benchmark."""

import gzip
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lab import chromium

BUILD = Path(__file__).parents[2] / "docs" / "build.py"
PREFIX = "/~lecturer/least squares/"
TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css"}
TYPES |= {".svg": "image/svg+xml"}
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}
PROJECTOR = {"viewport": {"width": 1920, "height": 1080}}


@cache
def build(work):
    """Build the site once. LSQ_TEACH_SITE names one that is built already, with --solutions."""
    if built := os.environ.get("LSQ_TEACH_SITE"):
        return Path(built).resolve()
    subprocess.run([sys.executable, BUILD, "--solutions", work / "site"], check=True)
    return work / "site"


@cache
def compressed(file):
    return gzip.compress(file.read_bytes(), 6)


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site, path = self.server.site, unquote(urlsplit(self.path).path)
        file = site.folder / path.removeprefix(PREFIX)
        site.before_sending(file.name)
        if not (path.startswith(PREFIX) and file.is_file()) or file.name in site.missing:
            self.send_error(404)
            return
        content = compressed(file)
        site.sent.append((file.name, len(content)))
        self.send_response(200)
        self.send_header("Content-Type", site.types.get(file.suffix, "application/octet-stream"))
        self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *arguments):
        pass


class Site:
    """`sent` lists each file served, with its compressed size. Files in `missing` get a 404."""

    def __init__(self, folder, browser, port):
        self.folder, self.browser, self.types = folder, browser, dict(TYPES)
        self.url = f"http://127.0.0.1:{port}{PREFIX.replace(' ', '%20')}"
        self.sent, self.missing = [], set()

    def before_sending(self, name):
        """A test can hold a file back here."""

    @contextmanager
    def open(self, path, **options):
        """Yield a page with an empty cache. `page.problems` lists errors and outside requests."""
        self.sent.clear()
        with self.browser.new_context(**options) as context:
            page = context.new_page()
            page.set_default_timeout(180_000)
            page.problems = problems = []
            page.on("pageerror", lambda error: problems.append(str(error)))
            page.on("response", lambda r: r.ok or problems.append(f"{r.status} {r.url}"))
            local = (self.url, "data:", "blob:")
            context.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
            page.goto(self.url + path)
            yield page


@contextmanager
def hosted(folder):
    """Serve `folder` under a sub-path, knowing only the commonest media types."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server, chromium() as browser:
        server.site = Site(folder, browser, server.server_port)
        server.handle_error = lambda *_: None  # a page that closes drops its downloads
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server.site
        finally:
            server.shutdown()


def live(page, name):
    """Wait until this demo has loaded, and return it."""
    demo = page.locator(f".lsq-site-demo[data-demo={name}]")
    demo.and_(page.locator("[data-state=live], [data-state=failed]")).wait_for()
    assert demo.get_attribute("data-state") == "live", page.problems
    return demo
