"""The demos in JupyterLab, with its default settings, real keys and the real mouse."""

import re
import sys
from pathlib import Path

import nbformat
import numpy as np
import pytest
from lab import Lab, command, run_all, server

pytestmark = pytest.mark.browser

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
CALLS = {
    path.name: len(re.findall(r'^ +"lsq\.demos\.', path.read_text(encoding="utf-8"), re.M))
    for path in sorted(NOTEBOOKS.glob("*.ipynb"))
}
PAGES = [name for name, count in CALLS.items() if count]
SLOW_TO_LOAD = "[anywidget] Failed to initialize model."  # logged after 2 s, though it then loads
SIGMA, Y = np.array([0.30, 0.20, 0.33, 0.35, 0.40]), np.array([1.58, 2.25, 3.40, 3.15, 4.51])


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=120_000)
    return expect(locator)


def centre(handle):
    handle.hover()  # once it is in view, at rest and not covered
    box = handle.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def grab(page, handle):
    """Press on it. JupyterLab scrolls by itself soon after Run All, so a press can miss."""
    for _ in range(3):
        x, y = centre(handle)
        page.mouse.move(x, y)
        page.mouse.down()
        if handle.evaluate("node => node.matches(':active')"):
            return x, y
        page.mouse.up()
    raise AssertionError("The mouse cannot take hold of this handle.")


def drag(page, handle, right, down):
    x, y = grab(page, handle)
    page.mouse.move(x + right, y + down, steps=12)
    page.mouse.up()


def touch(page, handle, down):
    (x, y), screen = centre(handle), page.context.new_cdp_session(page)
    for kind, points in ("Start", [y]), ("Move", [y + down / 2]), ("Move", [y + down]), ("End", []):
        points = [{"x": x, "y": y} for y in points]
        screen.send("Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points})


def settled(page, handle, y):
    """The handle's value, once it has arrived under the pointer."""
    arrived = """([handle, y]) => {
        const box = handle.getBoundingClientRect();
        return Math.abs(box.y + box.height / 2 - y) < 1;
    }"""
    page.wait_for_function(arrived, arg=[handle.element_handle(), y])
    page.wait_for_timeout(300)  # the last move may be less than a pixel
    return float(handle.get_attribute("aria-valuenow"))


def run_by_menu(page):
    page.locator('.lm-MenuBar-itemLabel:text-is("Run")').click()
    page.locator('[data-command="runmenu:run-all"]').click()


def shown(page, selector, count):
    """Scroll to each match in turn, since JupyterLab lays out only the cells in view."""
    expect(page.locator(selector)).to_have_count(count)
    for match in page.locator(selector).all():
        match.evaluate("node => node.scrollIntoView({block: 'center'})")
        expect(match).to_be_visible()
        yield match


def save(page, path):
    """Press Ctrl+S, and return the notebook that it wrote."""
    with page.expect_response(lambda r: r.request.method == "PUT" and path.name in r.url):
        page.keyboard.press("ControlOrMeta+s")
    return nbformat.read(path, as_version=4)


def expect_constant(demo, y, sigma):
    mean = np.average(y, weights=sigma**-2)
    error, chi2 = np.sum(sigma**-2) ** -0.5, np.sum(((y - mean) / sigma) ** 2)
    text = f"θ̂₀ = {mean:.2f} ± {error:.2f}χ²ₘᵢₙ = {chi2:.2f}"
    expect(demo.locator(".lsq-readouts")).to_contain_text(text)


def test_points_move_by_mouse_touch_and_keyboard(lab):
    name = lab.write("twins.ipynb", "import lsq_teach as lsq", *["lsq.demos.move_points()"] * 2)
    with lab.open(name, has_touch=True, device_scale_factor=2) as page:
        run_all(page, demos=2)
        demo, twin = page.locator(".lsq-demo").all()
        y, sigma = Y.copy(), SIGMA.copy()

        last = demo.locator('.lsq-handle[aria-label="y₅"]')
        target = centre(last)[1] + 45
        drag(page, last, 0, 45)
        y[4] = settled(page, last, target)
        assert y[4] < 3.6
        expect_constant(demo, y, sigma)

        first = demo.locator('.lsq-handle[aria-label="y₁"]')
        target = centre(first)[1] - 30
        touch(page, first, -30)
        y[0] = settled(page, first, target)
        assert y[0] > 2
        expect_constant(demo, y, sigma)

        demo.locator('.lsq-handle[aria-label="σ₂"]').click()  # above its point
        page.keyboard.press("Shift+ArrowUp")
        page.keyboard.press("ArrowDown")
        demo.locator('.lsq-handle[aria-label="σ₃"]').click()  # below its point
        page.keyboard.press("ArrowDown")
        page.keyboard.press("ArrowLeft")
        sigma[1:3] += 0.09, 0.01
        expect_constant(demo, y, sigma)

        demo.get_by_role("button", name="Moved points").click()
        expect(demo).to_contain_text("θ̂₀ = 2.84 ± 0.13χ²ₘᵢₙ = 4.48")
        expect_constant(twin, Y, SIGMA)
        expect(page.locator(".lsq-still").first).to_be_hidden()
        assert page.problems == []


def test_moving_rho(lab):
    with lab.open(
        lab.write("rho.ipynb", "import lsq_teach as lsq\nlsq.demos.correlated_average()")
    ) as page:
        run_all(page, demos=1)
        demo = page.locator(".lsq-demo")
        expect(demo).to_contain_text("λ̂ = 9.33 ± 0.89w₁ = 1.333w₂ = -0.333")
        demo.locator(".noUi-handle").first.click()
        for _ in range(30):
            page.keyboard.press("ArrowLeft")
        expect(demo).to_contain_text("λ̂ = 10.0 ± 1.0w₁ = 1.000w₂ = 0.000")


@pytest.mark.parametrize("unit", [1, 1e-19, 1e14])
def test_sliders_leave_an_instructors_data_as_it_is(lab, unit):
    y = np.array([1.23456, 2.34567, 1.98765])
    code = f"lsq.demos.move_points([1, 2, 3], {(unit * y).tolist()}, {unit / 100})"
    with lab.open(lab.write("own.ipynb", "import lsq_teach as lsq", code)) as page:
        run_all(page, demos=1)
        page.locator(".noUi-handle").first.click()
        readouts = page.locator(".lsq-demo .lsq-readouts")
        for key, step in ("ArrowRight", 0.01), ("ArrowLeft", 0):
            page.keyboard.press(key)
            expect(readouts).to_contain_text(
                f"χ²ₘᵢₙ = {3e4 * np.var(y + np.array([step, 0, 0])):.2f}"
            )


@pytest.mark.parametrize("name", PAGES)
def test_on_a_slow_laptop_every_demo_of_a_chapter_shows_its_numbers(lab, name):
    with lab.open(name) as page:
        for still in shown(page, ".lsq-still", CALLS[name]):  # before any cell is run
            assert still.locator("img").evaluate("img => img.decode().then(() => img.height)") > 150
        browser = page.context.new_cdp_session(page)
        browser.send("Emulation.setCPUThrottlingRate", {"rate": 6})
        page.set_default_timeout(900_000)
        run_by_menu(page)
        # A locator would search the whole page at every poll, which is slow at this rate.
        live = f"document.querySelectorAll('.lsq-demo .lsq-note').length == {CALLS[name]}"
        page.wait_for_function(live, polling=1000)
        browser.send("Emulation.setCPUThrottlingRate", {"rate": 1})
        expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        for demo in shown(page, ".lsq-demo", CALLS[name]):
            expect(demo.locator(".lsq-readouts")).to_contain_text(re.compile(r"= -?\d"))
            expect(demo.locator(".lsq-moving path").first).to_be_attached()
            work(page, demo)
        expect(page.locator(".lsq-still:visible")).to_have_count(0)
        wrong = '[data-mime-type="application/vnd.jupyter.stderr"], mjx-merror'
        assert page.locator(wrong).count() == 0
        assert set(page.problems) <= {SLOW_TO_LOAD}


def work(page, demo):
    """Drag the first slider and the first handle, and reset after each."""
    readouts = demo.locator(".lsq-readouts")
    opening = readouts.text_content()
    for control in demo.locator(".noUi-handle").first, *demo.locator(".lsq-handle").all()[:1]:
        drag(page, control, -40, 20)
        expect(readouts).not_to_have_text(opening)
        page.wait_for_timeout(300)  # as a hand takes to reach the button
        demo.get_by_role("button", name="Reset").click()
        expect(readouts).to_have_text(opening)


def test_a_view_that_is_slow_to_load_still_answers(lab):
    delay = "await new Promise(done => setTimeout(done, 3000));"
    slow = f"from lsq_teach.demos.widget import View\nView._esm = {delay!r} + View._esm"
    name = lab.write("slow.ipynb", slow, "import lsq_teach as lsq\nlsq.demos.move_points()")
    with lab.open(name) as page:
        run_all(page, demos=1)
        work(page, page.locator(".lsq-demo"))
        assert page.problems == [SLOW_TO_LOAD]


def test_the_still_picture_stays_if_the_view_cannot_paint(lab):
    spoil = "from lsq_teach.demos.player import Player\nPlayer._describe = lambda *_: None"
    name = lab.write("broken.ipynb", spoil, "import lsq_teach as lsq\nlsq.demos.move_points()")
    with lab.open(name) as page:
        with page.expect_console_message(lambda message: "null" in message.text):
            run_all(page)
        expect(page.locator(".lsq-still img")).to_be_visible()


@pytest.mark.parametrize("control", [".lsq-handle", ".noUi-handle"])
def test_after_a_drag_the_notebook_keeps_its_keys(lab, control):
    name = lab.write("keys.ipynb", "import lsq_teach as lsq\nlsq.demos.move_points()", "1 + 1")
    with lab.open(name) as page:
        run_by_menu(page)
        readouts = page.locator(".lsq-demo .lsq-readouts")
        expect(readouts).to_contain_text("45.54")
        drag(page, page.locator(control).first, 30, -30)
        expect(readouts).not_to_contain_text("45.54")
        assert save(page, lab.folder / name).cells[0].execution_count == 1
        page.keyboard.press("Shift+Enter")  # runs the demo's cell, and not the one last active
        expect(page.locator(".jp-InputPrompt").first).to_have_text("[3]:")
        expect(readouts).to_contain_text("45.54")


def test_run_save_restart_reopen_and_run_one_demo_cell(lab):
    name = "03_polynomial_fit.ipynb"
    path = lab.folder / "saved.ipynb"
    path.write_bytes((NOTEBOOKS / name).read_bytes())
    with lab.open(path.name) as page:
        run_all(page, demos=CALLS[name])
        page.locator(".lsq-handle").first.click()
        assert "widget-view" in str(save(page, path))
    with lab.open(path.name) as page:  # in a new kernel
        stills = list(shown(page, ".lsq-still", CALLS[name]))
        errors = page.get_by_text("model not found")
        expect(errors).to_have_count(CALLS[name])
        expect(errors.locator("visible=true")).to_have_count(0)

        page.locator(".jp-Cell", has=page.locator(".lsq-still")).last.locator(".cm-content").click()
        page.keyboard.press("Shift+Enter")
        (demo,) = shown(page, ".lsq-demo", 1)
        expect(demo).to_contain_text("λ̂(6) = 15.4 ± 5.3")
        work(page, demo)
        expect(stills[-1]).to_be_hidden()
        stills[0].scroll_into_view_if_needed()
        expect(stills[0]).to_be_visible()


def test_a_pressed_button_stands_out_in_both_themes(lab):
    code = "import lsq_teach as lsq\nlsq.demos.repeat_experiment()"
    with lab.open(lab.write("themes.ipynb", code)) as page:
        run_all(page, demos=1)
        page.get_by_role("button", name="laplace").click()
        expect(page.locator(".lsq-demo")).to_contain_text("not Gaussian")
        for theme in "Dark", "Light":
            command(page, "apputils:change-theme", theme=f"JupyterLab {theme}")
            expect(page.locator("body")).to_have_attribute(
                "data-jp-theme-name", f"JupyterLab {theme}"
            )
            pressed, other = (
                page.get_by_role("button", name=label).evaluate(
                    "button => getComputedStyle(button).backgroundColor.match(/\\d+/g).map(Number)"
                )
                for label in ("laplace", "uniform")
            )
            assert np.linalg.norm(np.subtract(pressed[:3], other[:3])) > 100


def test_no_prompt_covers_the_start_page(lab, tmp_path):
    def asks_about_news(page):
        run_all(page, demos=1)  # long after the prompt is due
        return page.get_by_text("official Jupyter news").count() > 0

    with lab.open("00_start.ipynb") as page:
        assert asks_about_news(page)  # or this test would prove nothing
    with (
        server([sys.executable, "-m", "lsq_teach"], tmp_path) as (url, token),
        Lab(lab.browser, url, token, tmp_path).open("notebooks/00_start.ipynb") as page,
    ):
        assert not asks_about_news(page)


def test_notebook_7(lab):
    name = lab.write("seven.ipynb", "import lsq_teach as lsq\nlsq.demos.move_points()")
    with (
        server([sys.executable, "-m", "notebook", "--no-browser"], lab.folder) as (url, token),
        lab.browser.new_context(viewport={"width": 1024, "height": 900}) as context,
    ):
        page = context.new_page()
        page.set_default_timeout(120_000)
        with page.expect_websocket(lambda socket: "kernels" in socket.url):
            page.goto(f"{url}/notebooks/{name}?token={token}")
        expect(page.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]')).to_be_attached()
        run_by_menu(page)
        (demo,) = shown(page, ".lsq-demo", 1)
        expect_constant(demo, Y, SIGMA)
        work(page, demo)
        expect(page.locator(".lsq-still")).to_be_hidden()
