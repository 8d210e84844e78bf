import pytest

from kernelucb_workflow.benchmark.reading import serving


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as running:
        yield running


@pytest.fixture
def subscribe(shell, server):
    """Serve these pages, and make a state of all that the server has."""

    def with_pages(pages, *options):
        server.pages |= pages
        shell("init", shell.file(server.opml(), "feeds.opml"), *options)
        return shell

    return with_pages
