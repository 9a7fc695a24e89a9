from urllib.parse import urlsplit

from tests.docs.pages import PAGES, Page, for_each


def resolves(page, link):
    scheme, _, path, _, anchor = urlsplit(link)
    target = page.path.parent / path if path else page.path
    return bool(scheme) or (target.exists() and (not anchor or anchor in Page(target).anchors))


@for_each(page for page in PAGES if page.links)
def test_every_link_within_the_project_resolves(page):
    assert [link for link in page.links if not resolves(page, link)] == []
