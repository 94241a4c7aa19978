"""The page of demos in JupyterLab: each link opens its section."""

import pytest

pytestmark = pytest.mark.browser
IN_SIGHT = """number => [...document.querySelectorAll('.jp-NotebookPanel h2')].some(heading => {
    const box = heading.getBoundingClientRect();
    return heading.textContent.startsWith(number)
        && heading.contains(document.elementFromPoint(box.x + 10, box.y + box.height / 2));
})"""


def test_a_link_opens_its_section(lab):
    """These three have the oddest anchors. tests/test_slides.py holds every link to their form."""
    with lab.open("demos.ipynb") as page:
        for number in "1.1", "2.7", "3.6":
            link = page.get_by_role("link", name=f"section {number}").first
            page.mouse.move(700, 400)
            while not link.is_visible():  # JupyterLab draws only the cells near the screen
                page.mouse.wheel(0, 300)
                page.evaluate("new Promise(requestAnimationFrame)")
            link.click()
            page.wait_for_function(IN_SIGHT, arg=number, polling=200)
            page.get_by_role("tab", name="demos.ipynb").click()
