"""The still picture, which a notebook keeps for wherever the widget cannot run."""

from base64 import b64encode
from html import escape
from typing import Any

from .background import picture

# JupyterLab saves a widget's output, and shows an error there once its kernel is gone.
_HIDE_DEAD_WIDGET = (
    ".jp-OutputArea-child:has(> .jupyter-widgets):not(:has(.lsq-demo)):has(+ * .lsq-still)"
    " { display: none }"
)
# HTML, because a notebook that is not yet trusted shows an <img>, and no SVG output.
_STILL = """\
<div class="lsq-still {tag}"{name} style="max-width: 820px">
<style>{style}</style>
<img alt="{description}" style="width: 100%; margin: 0" src="data:image/svg+xml;base64,{svg}">
<div class="lsq-readouts" style="font-size: 18px; line-height: 1.5">{readouts}</div>
<div class="lsq-note" style="font-size: 15px; font-style: italic">{note}</div>
<div class="lsq-hint">(A still picture. Run its cell to make it live.)</div>
</div>"""


def still(fixed: dict[str, Any], frame: dict[str, Any], name: str) -> dict[str, str]:
    """A notebook output, as HTML and as text, of what a demo's `View` shows."""
    html = _STILL.format(
        tag=fixed["still"],
        name=name and f' data-demo="{name}"',
        style=_HIDE_DEAD_WIDGET,
        description=escape(fixed["description"]),
        svg=b64encode(picture(fixed["background"], frame["svg"]).encode()).decode(),
        readouts="&emsp; ".join(escape(text).replace(" ", "&nbsp;") for text in frame["readouts"]),
        note=escape(frame["note"]),
    )
    text = "\n".join([fixed["description"], *frame["readouts"], frame["note"]])
    return {"text/html": html, "text/plain": text}
