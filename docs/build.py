"""Build the website, with its live demos, the book and the wheel.

    python docs/build.py [--solutions] [OUT]

It needs npm and Chromium. Any warning or broken link fails it.
"""

import argparse
import shutil
import tempfile
from pathlib import Path

from builder import ROOT, book, demos, pages, runtime
from builder.links import broken_links


def build(work, solutions):
    """Build the site within the folder `work`, and return where it is."""
    site = work / "site"
    packages = runtime.fetch(work / "packages")
    wheel = runtime.course_wheel(site)
    titles = demos.write(site)
    runtime.write(packages, site / "live")
    pages.write(work, site, solutions, wheel, titles)
    book.write(site)
    return site


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", nargs="?", type=Path, default=ROOT / "build" / "site")
    parser.add_argument("--solutions", action="store_true", help="give the solutions pages too")
    args = parser.parse_args()
    out = args.out.resolve()
    if out.exists() and any(out.iterdir()) and not (out / ".buildinfo").exists():
        parser.error(f"{out} holds other files: name a new folder")
    runtime.need_npm()
    book.need_chromium()
    with tempfile.TemporaryDirectory() as work:
        site = build(Path(work).resolve(), args.solutions)
        if broken := list(broken_links(site)):
            raise SystemExit("\n".join(broken))
        if out.exists():  # an earlier build may hold the solutions
            shutil.rmtree(out)
        shutil.copytree(site, out)
    print(f"The site is in {out}. To see it at http://127.0.0.1:8000, run:")
    print(f'python -m http.server --bind 127.0.0.1 --directory "{out}"')


if __name__ == "__main__":
    main()
