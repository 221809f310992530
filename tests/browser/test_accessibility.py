import pytest
from playwright.sync_api import expect
from support.browser import DESKTOP, PHONE


@pytest.mark.parametrize(("screen", "theme"), [(DESKTOP, "light"), (PHONE, "dark")], ids=["desktop", "phone"])
def test_axe_finds_nothing_serious_and_nothing_overflows(server, open_tab, screen, theme):
    chat = server.library.create_chat(
        "A title that is far too long for the header of a phone", character="Mara"
    )
    chat.hide(chat.append("user", '*I knock.* "Anyone?" ' + "a" * 200).id)
    reply = chat.append("assistant", "No.")
    chat.swipe(reply.id, '"Go away," with `code` and [a link](/).', reasoning="She is cross.")
    tab = open_tab(color_scheme=theme, **screen)
    assert tab.serious_findings() == []
    tab.page.get_by_text("Connect a model").click()
    assert tab.serious_findings() == []
    tab.page.keyboard.press("Escape")

    if screen is PHONE:
        tab.button("Show the chats").click()
    tab.page.locator(".chat-row a").click()
    tab.box.fill("/pin")
    expect(tab.page.get_by_role("option").first).to_be_visible()
    assert tab.serious_findings() == []
    tab.box.fill("")
    tab.button("Message actions", tab.messages.last).click()
    assert tab.serious_findings() == []
    assert tab.page.evaluate(
        "[...document.querySelectorAll('.main, .transcript')].every(box => box.scrollWidth <= box.clientWidth)"
    )
    tab.page.keyboard.press("Escape")
    expect(tab.button("Message actions", tab.messages.last)).to_be_focused()
