"""Run notebooks in a fresh kernel, save them with clean outputs, and regenerate the exercises.

    python tools/refresh.py [notebooks/03_polynomial_fit.ipynb ...]

With no names, it runs every chapter and solution. A live widget cannot outlast its kernel, so only
the still picture that follows it is kept.
"""

import sys
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from lsq_teach.classroom.exercises import make_exercises

ROOT = Path(__file__).resolve().parents[1]
WIDGET = "application/vnd.jupyter.widget-view+json"
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def refresh(path):
    notebook, began = nbformat.read(path, as_version=4), time.perf_counter()
    options = {"record_timing": False, "store_widget_state": False, "coalesce_streams": True}
    NotebookClient(notebook, kernel_name="python3", **options).execute(cwd=path.parent)
    notebook.metadata = nbformat.from_dict(METADATA)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs = [out for out in cell.outputs if WIDGET not in out.get("data", {})]
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")
    print(f"{path}: {time.perf_counter() - began:.1f} s")


if __name__ == "__main__":
    everything = sorted([*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("solutions/ps*/*.ipynb")])
    for path in map(Path, sys.argv[1:] or everything):
        refresh(path)
    for path in make_exercises(ROOT, []):
        print(f"Wrote {path}")
