"""Check the built site's links."""

from html.parser import HTMLParser
from urllib.parse import unquote, urlsplit


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.loads = {""}, [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        if address := attributes.get("href") or attributes.get("src"):
            (self.links if tag == "a" else self.loads).append(urlsplit(address))


def broken_links(site):
    """Links to pages or anchors that are missing, and anything loaded from another host."""
    pages = {path: Page(path) for path in site.rglob("*.html") if "_static" not in path.parts}
    for path, page in pages.items():
        yield from (f"{path} loads {url.geturl()}" for url in page.loads if url.netloc)
        for url in (url for url in page.links + page.loads if not (url.scheme or url.netloc)):
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            anchors = pages[target].ids if target in pages else {url.fragment}
            if not target.exists() or unquote(url.fragment) not in anchors:
                yield f"{path} links to {url.geturl()}"
