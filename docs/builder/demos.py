"""Each demo's own page, its still pictures, and the description that the browser starts it from."""

import json

from lsq_teach import demos
from lsq_teach.demos.page import describe

from . import TEMPLATES


def write(site):
    """Fill the site's folder `demos`, and return each demo's title."""
    folder, titles = site / "demos", {}
    folder.mkdir()
    for name in demos.__all__:
        layouts = {"wide": describe(name), "narrow": describe(name, narrow=True)}
        for layout, demo in layouts.items():
            (folder / f"{name}-{layout}.svg").write_text(demo.pop("picture"), encoding="utf-8")
        (folder / f"{name}.json").write_text(json.dumps(layouts), encoding="utf-8")
        page = TEMPLATES.get_template("demo-page.html").render(**layouts, root="../")
        (folder / f"{name}.html").write_text(page, encoding="utf-8")
        titles[name] = layouts["wide"]["title"]
    return titles


def embedded(site, name, root):
    """The HTML of a demo within a page, from which the top of the site is at `root`."""
    layouts = json.loads((site / "demos" / f"{name}.json").read_text(encoding="utf-8"))
    return TEMPLATES.get_template("demo.html").render(**layouts, root=root, alone=False)
