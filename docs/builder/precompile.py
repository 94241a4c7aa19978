"""Runs in Pyodide. Start every demo, and replace each file that was imported by its bytecode.

Compiling would otherwise be most of a reader's wait. The other files stay as source, which is
smaller, and the standard library's unused packages go.
"""

import json
import py_compile
import shutil
import sys
from importlib import import_module
from pathlib import Path

sys.dont_write_bytecode = True
sys.path.append("/python/packages")
start = import_module("lsq_teach.demos.page").start
for file in Path("/demos").glob("*.json"):
    demo = json.loads(file.read_text(encoding="utf-8"))["wide"]
    start(demo["name"], json.dumps(demo["panels"]))("{}")

for module in list(sys.modules.values()):
    name = str(getattr(module, "__file__", None))
    source = Path(name.replace("/lib/python314.zip", "/python/python_stdlib"))
    if source.is_relative_to("/python") and source.suffix == ".py" and source.exists():
        unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
        level = 0 if "lsq_teach" in source.parts else 2  # 2 leaves out the docstrings
        py_compile.compile(source, f"{source}c", name, True, level, unchecked)
        source.unlink()

for package in Path("/python/python_stdlib").iterdir():
    if package.is_dir() and package.name not in sys.modules:
        shutil.rmtree(package)
