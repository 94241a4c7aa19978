"""`lsq-teach present` in Chromium, worked by real keys."""

import re
import subprocess
import sys
from contextlib import contextmanager

from lab import free_port

# Every formula is set, every output is drawn, and every demo has replaced its still picture.
READY = """() => !document.getElementById('waiting')
    && [...document.querySelectorAll('.body .output')].every(
        node => node.querySelector('.lsq-still') ? !node.offsetHeight : node.offsetHeight)
    && ![...document.querySelectorAll('.slides .jp-MarkdownOutput')].some(
        node => /\\$[^$]+\\$/.test(node.textContent))
    && document.fonts.status == 'loaded'"""
# What the room sees, measured on the screen once the slide has stopped changing.
SEEN = """async () => {
    const slide = document.querySelector('section.present'), body = slide.querySelector('.body');
    const frame = () => new Promise(requestAnimationFrame);
    const layout = () => [body.style.cssText, body.scrollHeight, slide.offsetWidth].join();
    for (let before; before != layout(); await frame(), await frame()) before = layout();
    const visible = node => node.checkVisibility({opacityProperty: true, visibilityProperty: true});
    const box = slide.getBoundingClientRect(), room = body.getBoundingClientRect();
    const parts = [...body.querySelectorAll('.step > *, mjx-math, pre, table, .lsq-controls > *')]
        .filter(visible).map(node => node.getBoundingClientRect());
    const demo = body.querySelector('.lsq-demo')?.getBoundingClientRect();
    return {
        number: parseInt(slide.querySelector('footer').lastChild.textContent),
        title: slide.querySelector('header').innerText.trim(),
        text: body.innerText,
        parts: parts.length,
        hidden: [...body.querySelectorAll('.step')].filter(step => !visible(step)).length,
        overflow: Math.max(0, ...parts.flatMap(
            part => [part.bottom - room.bottom, part.right - room.right, room.left - part.left])),
        margin: Math.max(...[box.left, box.top, innerWidth - box.right, innerHeight - box.bottom]
            .map(Math.abs)),
        letters: parseFloat(getComputedStyle(body).fontSize) / slide.offsetHeight,
        demo: demo && Math.max(demo.width / room.width, (demo.bottom - room.top) / room.height),
        errors: body.querySelectorAll('.error, mjx-merror').length,
    };
}"""


@contextmanager
def presenting(*arguments, cwd=None):
    """Run the command, and yield the address that it prints."""
    command = [sys.executable, "-m", "lsq_teach", "present", *map(str, arguments)]
    command += ["--no-browser", "--port", str(free_port())]
    with subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield re.search(r"http://\S+", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def deck(browser, *arguments, size=(1024, 768), cwd=None):
    """Yield the page of slides. `page.problems` lists errors and requests to other hosts."""
    with presenting(*arguments, cwd=cwd) as address:
        context = browser.new_context(viewport={"width": size[0], "height": size[1]})
        page = context.new_page()
        page.set_default_timeout(300_000)
        page.problems = problems = []
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", lambda m: m.type == "error" and problems.append(m.text))
        local = (address.partition("?")[0], "data:", "blob:")
        page.on("request", lambda r: r.url.startswith(local) or problems.append(r.url))
        try:
            page.goto(address)
            page.wait_for_function(READY, polling=200)
            yield page
        finally:
            context.close()


def seen(page):
    return page.evaluate(SEEN)


def press_through(page, *keys):
    """Press these keys in turn until nothing changes, and yield each state of the screen."""
    before, presses = None, 0
    while (now := seen(page)) and (now["number"], now["hidden"]) != before:
        yield now
        before = now["number"], now["hidden"]
        page.keyboard.press(keys[presses % len(keys)])
        presses += 1
