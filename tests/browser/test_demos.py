import re
from pathlib import Path

import numpy as np
import pytest
from lab import command, run_all

pytestmark = pytest.mark.browser

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
PAGES = [*sorted(path.name for path in NOTEBOOKS.glob("0*.ipynb")), "demos.ipynb"]
SIGMA, Y = np.array([0.30, 0.20, 0.33, 0.35, 0.40]), np.array([1.58, 2.25, 3.40, 3.15, 4.51])


def expect(locator):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    return expect(locator)


def centre(handle):
    handle.scroll_into_view_if_needed()
    box = handle.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def drag(page, handle, right, down):
    x, y = centre(handle)
    page.mouse.move(x, y)
    page.mouse.down()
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
    page.wait_for_timeout(300)
    return float(handle.get_attribute("aria-valuenow"))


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

        demo.locator('.lsq-handle[aria-label="σ₂"]').focus()
        page.keyboard.press("Shift+ArrowUp")
        page.keyboard.press("ArrowDown")
        sigma[1] += 0.09
        expect_constant(demo, y, sigma)

        demo.get_by_role("button", name="Moved points").click()
        expect(demo).to_contain_text("θ̂₀ = 2.84 ± 0.13χ²ₘᵢₙ = 4.48")
        expect_constant(twin, Y, SIGMA)
        expect(page.locator(".jp-RenderedImage").first).to_be_hidden()
        assert page.problems == []


def test_moving_rho(lab):
    with lab.open(
        lab.write("rho.ipynb", "import lsq_teach as lsq\nlsq.demos.correlated_average()")
    ) as page:
        run_all(page, demos=1)
        demo = page.locator(".lsq-demo")
        expect(demo).to_contain_text("λ̂ = 9.33 ± 0.89w₁ = 1.333w₂ = -0.333")
        demo.locator(".noUi-handle").first.focus()
        for _ in range(30):
            page.keyboard.press("ArrowLeft")
        expect(demo).to_contain_text("λ̂ = 10.0 ± 1.0w₁ = 1.000w₂ = 0.000")


@pytest.mark.parametrize("unit", [1, 1e-19, 1e14])
def test_sliders_leave_an_instructors_data_as_it_is(lab, unit):
    y = np.array([1.23456, 2.34567, 1.98765])
    code = f"lsq.demos.move_points([1, 2, 3], {(unit * y).tolist()}, {unit / 100})"
    with lab.open(lab.write("own.ipynb", "import lsq_teach as lsq", code)) as page:
        run_all(page, demos=1)
        page.locator(".noUi-handle").first.focus()
        readouts = page.locator(".lsq-readouts")
        for key, step in ("ArrowRight", 0.01), ("ArrowLeft", 0):
            page.keyboard.press(key)
            expect(readouts).to_contain_text(
                f"χ²ₘᵢₙ = {3e4 * np.var(y + np.array([step, 0, 0])):.2f}"
            )


@pytest.mark.parametrize("name", PAGES)
def test_a_chapter_runs_its_demos_work_and_its_slides_fit(lab, name):
    count = len(re.findall(r'"lsq\.demos\.', (NOTEBOOKS / name).read_text(encoding="utf-8")))
    with lab.open(name) as page:
        if count:  # before any cell is run, the still picture stands in
            expect(page.locator(".jp-RenderedImage img").first).to_be_attached()
        run_all(page, demos=count)
        for demo in page.locator(".lsq-demo").all():
            readouts = demo.locator(".lsq-readouts")
            opening = readouts.text_content()
            for control in (
                demo.locator(".noUi-handle").first,
                *demo.locator(".lsq-handle").all()[:1],
            ):
                drag(page, control, -40, 20)
                expect(readouts).not_to_have_text(opening)
                page.wait_for_timeout(300)
                demo.get_by_role("button", name="Reset").click()
                expect(readouts).to_have_text(opening)
        assert (
            page.locator('[data-mime-type="application/vnd.jupyter.stderr"], mjx-merror').count()
            == 0
        )
        assert page.problems == []


def test_a_saved_notebook_reopens_with_its_still_picture(lab):
    name = lab.write("saved.ipynb", "import lsq_teach as lsq\nlsq.demos.move_points()")
    with lab.open(name) as page:
        run_all(page, demos=1)
        command(page, "docmanager:save")
    with lab.open(name) as page:
        expect(page.locator(".jp-RenderedImage img")).to_be_visible()
