"""The memory that one student takes on a JupyterHub. Needs Linux.

    python benchmarks/hub_memory.py

A student logs in and runs notebooks, one after another, leaving each open. Private memory is what
one more student adds. Resident memory counts shared libraries too, once for each process.
"""

import sys
import tempfile
from pathlib import Path

import psutil

sys.path.append(str(Path(__file__).parents[1] / "tests" / "browser"))

from hub import IDLE, jupyterhub, open_notebook
from lab import chromium, command

NOTEBOOKS = ["notebooks/04_goodness_of_fit.ipynb", "notebooks/05_binned_data.ipynb"]
NOTEBOOKS += ["solutions/ps5/ps5.ipynb", "notebooks/demos.ipynb"]


def report(label, processes):
    memory = [process.memory_full_info() for process in processes]
    private, resident = sum(m.uss for m in memory) / 1e6, sum(m.rss for m in memory) / 1e6
    print(f"{label:46}{private:5.0f} MB private {resident:5.0f} MB resident", flush=True)


with tempfile.TemporaryDirectory() as work, jupyterhub(Path(work)) as hub, chromium() as browser:
    parent = psutil.Process(hub.process.pid)
    report("The hub and its proxy", [parent, *parent.children()])
    with hub.log_in(browser, "ada") as page:
        [server] = [p for p in parent.children() if "singleuser" in " ".join(p.cmdline())]
        report("A student's server", [server])
        for notebook in ["notebooks/00_start.ipynb", *NOTEBOOKS]:
            open_notebook(page, notebook)
            command(page, "notebook:run-all-cells")
            page.wait_for_function(IDLE)
            report(f"  and {notebook}", [server, *server.children(recursive=True)])
