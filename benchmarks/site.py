"""How soon the website's demos load and answer, in Chromium.

    python benchmarks/site.py [demo ...]

It builds the site, unless LSQ_TEACH_SITE names one. Loading is timed beside a page that only loads
Pyodide and imports numpy. A slider's step is timed beside `interact` in JupyterLab, from the key to
the painted frame, as in demos.py.
"""

import shutil
import statistics
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).parent
sys.path += [str(HERE.parent / "tests" / "browser"), str(HERE.parent / "docs")]

import demos as timing  # noqa: E402
from builder import runtime  # noqa: E402
from lab import Lab, run_all, server  # noqa: E402
from website import build, hosted, live  # noqa: E402

from lsq_teach import demos  # noqa: E402

timing.STEPS = 10
LOADS = 3
WINDOW = {"width": 1280, "height": 900}
PAGES = ["demos/move_points.html", "notebooks/04_goodness_of_fit.html"]
BARE = """<script>
new Worker("bare.js", { type: "module" }).onmessage = () => (document.body.dataset.state = "live");
</script><body>Pyodide and numpy, as they are published"""
BARE_WORKER = """import { loadPyodide } from "./pyodide.mjs";
const wheel = fetch("numpy.whl").then((response) => response.arrayBuffer());
const pyodide = await loadPyodide();
pyodide.unpackArchive(await wheel, "zip");
pyodide.runPython("import numpy");
postMessage("ready");"""
WHEN_LIVE = """new MutationObserver(() => {
    if (document.querySelector('[data-state=live]'))
        requestAnimationFrame(() => window.liveAfter ??= performance.now());
}).observe(document, { subtree: true, attributeFilter: ['data-state'] })"""


def add_bare_page(folder, work):
    shutil.copytree(runtime.fetch(work / "packages") / "pyodide" / "package", folder)
    [wheel] = [name for name in runtime.PINNED if name.startswith("numpy")]
    shutil.copyfile(runtime.CACHE / wheel, folder / "numpy.whl")
    (folder / "bare.html").write_text(BARE, encoding="utf-8")
    (folder / "bare.js").write_text(BARE_WORKER, encoding="utf-8")


def load(site, path):
    """The seconds until a page is live, with an empty cache, and the megabytes that it was sent."""
    with site.open("live/runtime.json", viewport=WINDOW) as page:
        page.add_init_script(WHEN_LIVE)
        site.sent.clear()
        page.goto(site.url + path)
        seconds = page.wait_for_function("window.liveAfter", polling=200).json_value() / 1000
        return seconds, sum(size for _, size in site.sent) / 1e6


def loading(site):
    paths = ["bare/bare.html", *PAGES]
    _, *rounds = [[load(site, path) for path in paths] for _ in range(LOADS + 1)]
    times = [statistics.median(seconds for seconds, _ in runs) for runs in zip(*rounds)]
    print("First live frame (aim: 1.3 × bare, 13 MB)")
    for path, seconds, (_, size) in zip(paths, times, rounds[0]):
        print(
            f"{path:36}{seconds:5.1f} s {seconds / times[0]:5.2f} × bare {size:5.1f} MB", flush=True
        )


def dragging(site):
    print("A drag (aim: 55 frames/s)")
    chapters = ["notebooks/04_goodness_of_fit.html", "notebooks/06_combining_measurements.html"]
    for name, chapter in zip(timing.HEADLINE, chapters):
        for path in (f"demos/{name}.html", chapter):
            with site.open(path, viewport=WINDOW) as page:
                demo = live(page, name)
                page.wait_for_timeout(1000)  # for the page's other demos and its formulas
                rate = timing.drag(page, demo)[0]
            print(f"{name:19}{rate:4.0f} frames/s in {path}", flush=True)


def answering(site, lab, names):
    print("One step (aim: 0.1 × interact, or 0.2 × with 1000 refits)")
    sliders = {name: timing.stepped(name) for name in names}
    cells = [
        f"import demo_peers\ndemo_peers.with_interact({n!r}, {sliders[n][0]!r})" for n in names
    ]
    with (
        lab.open(lab.write("interact.ipynb", *cells), size=tuple(WINDOW.values())) as notebook,
        site.open("notebooks/demos.html", viewport=WINDOW) as page,
    ):
        run_all(notebook)
        notebook.get_by_text(f"[{len(cells)}]:").wait_for(state="attached")
        ours = [live(page, name) for name in names]
        for index, (name, demo) in enumerate(zip(names, ours)):
            notebook.evaluate("i => jupyterapp.shell.currentWidget.content.scrollToItem(i)", index)
            output = notebook.locator(f"[data-windowed-list-index='{index}'] .jp-Cell-outputArea")
            theirs = timing.step_time(notebook, output, 0)
            demo.evaluate("demo => demo.scrollIntoView({ block: 'center', behavior: 'instant' })")
            step = timing.step_time(page, demo, sliders[name][1])
            ratio = f"{step / theirs:.2f} × interact ({theirs:.0f} ms)"
            print(f"{name:19}{step:4.0f} ms  {ratio}", flush=True)


with tempfile.TemporaryDirectory() as folder:
    work = Path(folder)
    copy = shutil.copytree(build(work), work / "copy")
    add_bare_page(copy / "bare", work)
    shutil.copy(HERE / "demo_peers.py", work)
    with hosted(copy) as site:
        site.types |= {".wasm": "application/wasm", ".mjs": "text/javascript"}
        site.types |= {".json": "application/json"}
        loading(site)
        dragging(site)
        with server([sys.executable, "-m", "jupyterlab"], work) as (url, token):
            answering(site, Lab(site.browser, url, token, work), sys.argv[1:] or demos.__all__)
