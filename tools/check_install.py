"""Install the course as a new user would, open it, and work a demo in Chromium.

    python tools/check_install.py WHAT

WHAT is anything that pip installs: a wheel, a clone or a git URL.
"""

import subprocess
import sys
import tempfile
import venv
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests" / "browser"))

from lab import jupyterlab, run_all

with tempfile.TemporaryDirectory(suffix=" é") as home:
    venv.create(Path(home, "env"), with_pip=True)
    scripts = Path(home, "env", "Scripts" if sys.platform == "win32" else "bin")
    subprocess.run([scripts / "python", "-m", "pip", "install", "-q", sys.argv[1]], check=True)
    with (
        jupyterlab(home, [scripts / "lsq-teach"]) as lab,
        lab.open("notebooks/00_start.ipynb") as page,
    ):
        run_all(page, demos=1)
        page.get_by_role("button", name="Moved points").click()
        page.locator(".lsq-live").get_by_text("χ²ₘᵢₙ = 4.48").wait_for()
        assert page.problems == [], page.problems
    for file in "exercises/ps6/ps6.ipynb", "solutions/ps6/ps6.ipynb", "notebooks/data":
        assert Path(home, "least-squares-course", file).exists(), file
print("The installed course opens, and its demo works.")
