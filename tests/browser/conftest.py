"""One browser and one server for the whole folder. Each test gets an empty library and a fresh profile."""

from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from support.browser import DESKTOP, Tab, chromium
from support.resetting import forget_settings
from support.served import ChatModel, Served

import hitherto

SAVE_MODES = ["server", "local", "none"]


# Not for the session: while Playwright runs, its event loop keeps other tests from starting one.
@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def _running():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("HITHERTO_BASE_URL", raising=False)
        with ChatModel() as model, hitherto.open(None) as library, Served(library) as server:
            yield model, server


@pytest.fixture
def server(_running):
    """With no model, until a test asks for `chat_model`."""
    model, server = _running
    yield server
    library = server.library
    for chat in library.chats():
        library.delete_chat(chat.id)
    for roster in (library.groups, library.characters, library.personas, library.connections):
        for record in roster.all():
            roster.delete(record.name)
    for book in library.lorebooks():
        library.delete_lorebook(book.name)
    library.connections.use(None)
    forget_settings(library)
    model.start_afresh()


@pytest.fixture
def unconnected_model(_running):
    return _running[0]


@pytest.fixture
def chat_model(server, unconnected_model):
    server.library.connections.add("stand-in", base_url=unconnected_model.url, model="stand-in")
    server.library.connections.use("stand-in")
    return unconnected_model


@pytest.fixture
def save_mode():
    """Server, unless the test or its module uses `every_mode`."""
    return "server"


@pytest.fixture
def open_tab(browser, server, save_mode):
    """Opens tabs in one profile, which takes the options of the first call. A problem in any fails the test."""
    tabs, contexts = [], []

    def open_tab(path="/", *, url=server.url, **options):
        if not contexts:
            mode = [{"name": "chatui-save-mode", "value": f'"{save_mode}"'}] if save_mode != "server" else []
            state = {"cookies": [], "origins": [{"origin": url, "localStorage": mode}]} if mode else None
            options = {**DESKTOP, "reduced_motion": "reduce", "storage_state": state, **options}
            contexts.append(stack.enter_context(browser.new_context(**options)))
        tabs.append(tab := Tab(contexts[0].new_page()))
        tab.page.goto(url + path)
        expect(tab.title).to_be_visible()
        return tab

    with ExitStack() as stack:
        yield open_tab
    assert [problem for tab in tabs for problem in tab.unexpected_problems()] == []


@pytest.fixture
def tab(open_tab, chat_model):
    """The first page, with a model connected."""
    return open_tab()


def pytest_generate_tests(metafunc):
    if "every_mode" in metafunc.fixturenames:
        metafunc.parametrize("save_mode", getattr(metafunc.module, "SAVE_MODES", SAVE_MODES))


@pytest.fixture
def every_mode(save_mode):
    """A test that asks for this runs in each save mode, or each of its module's. It must look at the page alone."""
    return save_mode
