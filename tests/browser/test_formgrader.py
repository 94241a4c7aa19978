import base64
import io
import sys

import pytest
from handing_in import WRITTEN, grade, grades, hand_in, notebook
from lab import chromium, server
from PIL import Image

pytestmark = pytest.mark.browser

SCRIPT = "<script>ran = 1</script><img src=x onerror='ran = 1'>"
COMMENT = r"Why there? Look at $\hat\theta_1$ and $$V = \frac{\sigma^2}{\sum_i (x_i - \bar x)^2}$$"
OVERFLOW = "document.documentElement.scrollWidth - document.documentElement.clientWidth"


def answer_with_a_wide_picture():
    picture = io.BytesIO()
    Image.linear_gradient("L").resize((3000, 600)).save(picture, "png")
    inline = f"![](data:image/png;base64,{base64.b64encode(picture.getvalue()).decode()})"
    return rf"For $x<1$, $\hat\theta$ and $\bar x$ want spread loads. {inline}" + f"\n\n{SCRIPT}"


def type_in(page, field, text):
    page.locator(f"#{field}").click()
    page.keyboard.press("ControlOrMeta+A")
    page.keyboard.type(text)
    page.locator(f"#{field}").blur()


def test_marks_given_in_formgrader_reach_the_gradebook_and_the_student(tmp_path):
    work = notebook("zoe", answer_with_a_wide_picture(), pivot="pivot = 1")
    source, out = hand_in(tmp_path / "in", {"Zoë &.ipynb": work}), tmp_path / "why? é 3"
    assert grade(source, out)["Zoë &"]["score"] == "1"
    command = [sys.executable, "-m", "lsq_teach", "mark", str(out)]
    with chromium() as browser:
        with server(command, tmp_path) as (url, token):
            page = browser.new_page()
            page.set_default_timeout(60_000)
            page.route(lambda address: not address.startswith(url), lambda route: route.abort())
            page.goto(f"{url}/?token={token}")
            link = page.get_by_role("link", name="Submission #1")
            link.wait_for()
            failed = []
            page.on("requestfailed", lambda request: failed.append(request.url))
            page.on("response", lambda reply: reply.status < 400 or failed.append(reply.url))
            link.click()
            answer = page.locator(".nbgrader_cell").first
            answer.locator(".MathJax .math").last.wait_for()
            page.wait_for_function("$('#pivot').attr('placeholder') === '0'")
            page.wait_for_load_state("networkidle")
            assert SCRIPT in answer.text_content() and page.evaluate("window.ran") is None
            assert set(failed) <= {"about:blank"}  # which MathJax gives as a font on purpose
            assert answer.locator("img").bounding_box()["width"] < answer.bounding_box()["width"]

            for slip in ("15", "1,5,", "one"):
                type_in(page, WRITTEN, slip)
                page.get_by_text(f"Not saved: {slip} is not a mark from 0 to 2.").wait_for()
            typed = {WRITTEN: "1,5", f"{WRITTEN}-comment": COMMENT, "pivot-comment": "Weight it."}
            for field, text in typed.items():
                with page.expect_response(lambda response: response.request.method == "PUT"):
                    type_in(page, field, text)
            page.screenshot(path=tmp_path / "formgrader.png", full_page=True)

        row = grades(out)["Zoë &"]  # stopping Formgrader has updated the gradebook
        assert (row[WRITTEN], row["score"], row["status"]) == ("1.5", "2.5", "ok")
        phone = browser.new_page(viewport={"width": 360, "height": 740})
        for file in (out / "summary.html", *(out / "feedback").iterdir()):
            phone.goto(file.as_uri())
            assert phone.evaluate(OVERFLOW) == 0
        assert phone.get_by_text("Weight it.").is_visible() and phone.locator("mfrac").is_visible()
        phone.screenshot(path=tmp_path / "feedback.png", full_page=True)
