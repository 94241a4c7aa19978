"""How soon each demo answers in real JupyterLab, from input to painted frame.

    python benchmarks/demos.py [demo ...]

Each demo is timed beside `interact`, which draws the same figure with inline matplotlib. The two
headline demos are also timed beside iminuit's `interactive()`.
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
sys.path.append(str(HERE.parent / "tests" / "browser"))

from lab import jupyterlab, run_all  # noqa: E402

from lsq_teach import demos  # noqa: E402

HEADLINE = ("move_points", "correlated_average")
STEPS = 40

# Notes the time of each input, and of each paint that follows a change of picture.
WATCH = """output => {
    const log = window.log = { inputs: [], paints: [] };
    for (const kind of ['keydown', 'pointermove'])
        window.addEventListener(kind, event => log.inputs.push(event.timeStamp), true);
    let due = false;
    const painted = () => {
        if (due) return;
        due = true;
        requestAnimationFrame(() => {
            due = false;
            const channel = new MessageChannel();  // its message arrives just after the paint
            channel.port1.onmessage = () => log.paints.push(performance.now());
            channel.port2.postMessage(0);
        });
    };
    const live = output.querySelector('.lsq-moving');
    const anything = { childList: true, subtree: true };
    if (live) new MutationObserver(painted).observe(live.shadowRoot, anything);
    else output.addEventListener('load', painted, true);
}"""


def step_time(page, output, slider):
    """The median time, in ms, of one arrow key on a slider."""
    output.evaluate(WATCH)
    output.locator(".noUi-handle, input[type=range]").nth(slider).focus()
    times = []
    for step in range(STEPS + 2):
        page.evaluate("log.inputs.length = log.paints.length = 0")
        page.keyboard.press("ArrowRight" if step % 2 else "ArrowLeft")
        page.wait_for_function("log.paints.length", polling=100)
        page.wait_for_timeout(150)
        times.append(page.evaluate("log.paints[0] - log.inputs[0]"))
    return statistics.median(times[2:])


def drag(page, output):
    """Frames a second while a handle is dragged for 2 s, and the ms that it takes to settle."""
    output.evaluate(WATCH)
    handle = output.locator(".lsq-handle").first
    handle.hover()
    box = handle.bounding_box()
    page.mouse.down()
    page.evaluate("log.inputs.length = log.paints.length = 0")
    began, k = time.monotonic(), 0
    while time.monotonic() < began + 2:
        k += 1
        offset = abs(k % 30 - 15) * 2
        page.mouse.move(box["x"] + 13 + offset, box["y"] + 13 - offset)
    page.wait_for_timeout(600)
    page.mouse.up()
    inputs, paints = page.evaluate("[log.inputs, log.paints]")
    frames = sum(paint <= inputs[-1] for paint in paints)
    return 1000 * frames / (inputs[-1] - inputs[0]), paints[-1] - inputs[-1]


def stepped(name):
    """The label and the place of the slider to press: the first, unless it counts experiments."""
    labels = [c.label for c in getattr(demos, name).__wrapped__().controls if not c.hidden]
    slider = int(labels[0] == "experiments")
    return labels[slider], slider


def measure(lab, name):
    label, slider = stepped(name)
    cells = [
        f"import lsq_teach as lsq, demo_peers\nlsq.demos.{name}()",
        f"demo_peers.with_interact({name!r}, {label!r})",
    ]
    if name in HEADLINE:
        cells.append(f"demo_peers.with_iminuit({name!r})")
    with lab.open(lab.write(f"{name}.ipynb", *cells), size=(1280, 900)) as page:
        run_all(page, demos=1)
        page.locator(".jp-InputPrompt").nth(len(cells) - 1).get_by_text(
            f"[{len(cells)}]"
        ).wait_for()
        page.wait_for_timeout(500)
        outputs = page.locator(".jp-Cell-outputArea")
        ours = step_time(page, outputs.first, slider)
        peers = [step_time(page, outputs.nth(i), 0) for i in range(1, len(cells))]
        ratios = "  ".join(
            f"{ours / t:.2f} × {p} ({t:.0f} ms)" for p, t in zip(("interact", "iminuit"), peers)
        )
        dragged = ""
        if outputs.first.locator(".lsq-handle").count():
            dragged = "  drag {:.0f} frames/s, settles in {:.0f} ms".format(
                *drag(page, outputs.first)
            )
        print(f"{name:19}{ours:4.0f} ms  {ratios}{dragged}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        shutil.copy(HERE / "demo_peers.py", folder)
        with jupyterlab(folder) as lab:
            for name in sys.argv[1:] or demos.__all__:
                measure(lab, name)
