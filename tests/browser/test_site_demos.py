"""The website's demos, worked with real keys, mouse and touch, beside the library with scipy."""

import io
import json
import threading

import pytest
from website import PHONE, PROJECTOR, build, hosted, live

from lsq_teach import demos
from lsq_teach.demos.page import player

pytestmark = pytest.mark.browser


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    with hosted(build(tmp_path_factory.getbasetemp())) as site:
        yield site


@pytest.fixture(scope="module")
def gallery(site):
    with site.open("notebooks/demos.html", viewport={"width": 1400, "height": 900}) as page:
        yield page


def shown(demo):
    """The read-outs and the note, once Python has answered everything."""
    demo.and_(demo.page.locator(":not([aria-busy])")).wait_for()
    texts = demo.locator(".lsq-readout, .lsq-note").all_text_contents()
    return texts[:-1], texts[-1]


def assert_follows(demo, library, message):
    frame = library.answer(message)
    assert shown(demo) == (frame["readouts"], frame["note"]), message


def assert_dragged(demo, library, handle, before):
    shown(demo)
    value = float(handle.get_attribute("aria-valuenow"))
    assert value != before, handle.get_attribute("aria-label")
    assert_follows(demo, library, {"set": handle.get_attribute("aria-label"), "value": value})


def centre(element):
    box = element.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def work_control(demo, library, control):
    label = control["label"]
    if control["kind"] == "choice":
        group = demo.get_by_role("group", name=label, exact=True)
        for option in control["options"]:
            group.get_by_role("button", name=str(option), exact=True).click()
            assert_follows(demo, library, {"set": label, "value": option})
            assert group.get_by_role("button", pressed=True).text_content() == str(option)
        return
    slider, seen = demo.locator(f"input[aria-label={json.dumps(label, ensure_ascii=False)}]"), []
    for key in ("End", "Home", "ArrowRight", None):
        slider.press(key) if key else slider.click()
        shown(demo)
        seen.append(value := float(slider.input_value()))
        if control["kind"] == "steps":
            value = control["options"][int(value)]
        assert_follows(demo, library, {"set": label, "value": value})
    assert seen[0] >= seen[2] > seen[1]


@pytest.mark.parametrize("name", demos.__all__)
def test_every_control_gives_the_librarys_numbers(site, gallery, name):
    described = json.loads((site.folder / "demos" / f"{name}.json").read_bytes())["wide"]
    demo, library = live(gallery, name), player(name, described["panels"])
    assert_follows(demo, library, {})
    for control in described["controls"]:
        work_control(demo, library, control)
    for label in described["buttons"]:
        demo.get_by_role("button", name=label, exact=True).click()
        assert_follows(demo, library, {"press": label})
    for index, facts in enumerate(described["frame"]["handles"]):
        handle, across = demo.locator(".lsq-handle").nth(index), facts["along"] == "x"
        handle.press("ArrowRight" if across else "ArrowUp")
        assert_follows(demo, library, {"handle": index, "by": [1, 0] if across else [0, 1]})
    demo.get_by_role("button", name="Reset").click()
    assert_follows(demo, library, {"press": "Reset"})
    if described["frame"]["handles"]:
        handle = demo.locator(".lsq-handle").first
        handle.hover()
        (x, y), before = centre(handle), float(handle.get_attribute("aria-valuenow"))
        gallery.mouse.down()
        gallery.mouse.move(x + 25, y - 25, steps=8)
        gallery.mouse.up()
        assert_dragged(demo, library, handle, before)
    assert len(gallery.workers) == 1 and gallery.problems == []


def test_every_demo_is_live_in_a_chapter(site):
    chapters = "".join(p.read_text(encoding="utf-8") for p in site.folder.glob("notebooks/0[1-9]*"))
    assert [name for name in demos.__all__ if f"../demos/{name}.json" not in chapters] == []


def test_a_finger_works_a_demo_and_turning_the_phone_keeps_it(site):
    library = player("correlated_average")
    with site.open("demos/correlated_average.html", **PHONE) as page:
        demo, screen = live(page, "correlated_average"), page.context.new_cdp_session(page)

        def swipe(x, y, to_x, to_y):
            for kind, points in [("Start", [(x, y)]), ("Move", [(to_x, to_y)]), ("End", [])]:
                points = [{"x": x, "y": y} for x, y in points]
                screen.send(
                    "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
                )

        handle = demo.locator(".lsq-handle").first
        (x, y), before = centre(handle), handle.get_attribute("aria-valuenow")
        swipe(x, y, x + 30, y - 30)
        handle.and_(page.locator(f":not([aria-valuenow='{before}'])")).wait_for()
        assert_dragged(demo, library, handle, float(before))

        slider = demo.locator("input").first
        before = slider.input_value()
        slider.tap(position={"x": 15, "y": 10})
        assert slider.input_value() != before
        message = {"set": slider.get_attribute("aria-label"), "value": float(slider.input_value())}
        assert_follows(demo, library, message)

        upright = demo.locator(".lsq-stage").element_handle()
        page.set_viewport_size({"width": 667, "height": 375})
        upright.wait_for_element_state("hidden")
        assert_follows(demo, library, {})
        assert page.problems == []


@pytest.mark.parametrize("screen", [PHONE, PROJECTOR], ids=["phone", "projector"])
def test_each_own_page_fills_the_screen_and_shows_its_address(site, monkeypatch, screen):
    import zxingcpp
    from PIL import Image

    monkeypatch.setattr(site, "missing", {"worker.js"})  # the still picture has the same layout
    size = screen["viewport"]
    with site.open("index.html", **screen) as page:
        for name in demos.__all__:
            page.goto(address := f"{site.url}demos/{name}.html")
            page.locator("[data-state=failed]").wait_for()
            figure = page.locator("picture").bounding_box()
            assert figure["width"] > 0.7 * size["width"] or figure["height"] > 0.54 * size["height"]
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"], name
            if screen is PROJECTOR:
                assert page.evaluate("document.documentElement.scrollHeight") <= size["height"], (
                    name
                )
            else:
                page.locator(".lsq-join").tap()
            codes = zxingcpp.read_barcodes(Image.open(io.BytesIO(page.screenshot())))
            assert [code.text for code in codes] == [address]


def test_the_still_picture_and_progress_show_while_python_loads(site, monkeypatch):
    arrived = threading.Event()
    monkeypatch.setattr(site, "before_sending", lambda n: n == "packages.zip" and arrived.wait(300))
    with site.open("notebooks/00_start.html") as page:
        demo = page.locator(".lsq-site-demo")
        page.wait_for_function("document.querySelector('progress').value > 0")
        assert demo.locator("progress").is_visible()
        assert demo.locator("picture img").evaluate("image => image.naturalWidth") > 0
        assert demo.get_by_role("button", name="Reset").is_disabled()
        still = shown(demo)
        arrived.set()
        assert shown(live(page, "move_points")) == still
        assert not demo.locator("progress").is_visible()
        assert sum(size for _, size in site.sent) < 13e6


@pytest.mark.parametrize(
    "file", ["pyodide.js", "pyodide.asm.wasm", "move_points.json", "packages.zip"]
)
def test_the_still_picture_stays_if_loading_fails(site, monkeypatch, file):
    monkeypatch.setattr(site, "missing", {file})
    with site.open("demos/move_points.html") as page:
        page.get_by_text("Python did not load").wait_for()
        assert page.locator("picture img").is_visible()
        assert shown(page.locator(".lsq-site-demo"))[0] == player("move_points").drawn["readouts"]
        if file == "packages.zip":
            site.missing.clear()
            with page.expect_navigation():
                page.get_by_role("button", name="Try again").click()
            live(page, "move_points")
