import json

import pytest
from playwright.sync_api import expect
from support.panels import Panels

import hitherto


def test_everything_has_the_branches_and_their_pins(tab, every_mode, tmp_path):
    walk = Panels(tab, every_mode)
    tab.new_chat()
    tab.say("Is the ferry in?")
    tab.send("/pin 0")
    walk.told("inned")
    tab.send("/branch 0 By land")
    expect(tab.title).to_have_text("By land")
    tab.button("This chat").click()
    tab.choose("Export…")
    tab.dialog.get_by_label("Everything").check()
    with tab.page.expect_download() as download:
        tab.button("Download").click()
    download.value.save_as(file := tmp_path / "all.json")
    with hitherto.open(None) as library:
        library.import_file(file)
        found = {chat.title: (chat.message_count, len(chat.pins())) for chat in library.chats()}
    assert found == {"Mara": (2, 1), "By land": (1, 1)}


@pytest.mark.parametrize("save_mode", ["server", "local", "none"])
def test_export_all_has_the_cards_and_lorebooks_that_no_chat_uses(tab, save_mode, tmp_path):
    card = {"spec": "chara_card_v2", "data": {"name": "Orla", "description": "A keeper."}}
    book = {"entries": {"0": {"key": ["mule"], "content": "Pudge is a mule."}}}
    tab.drop({"Orla.json": json.dumps(card), "World.json": json.dumps(book)})
    expect(tab.dialog).to_contain_text("Imported 1")
    tab.page.keyboard.press("Escape")
    tab.new_chat()
    tab.button("More").click()
    with tab.page.expect_download() as download:
        tab.choose("Export all chats")
    download.value.save_as(file := tmp_path / "all.json")
    assert json.loads(file.read_text(encoding="utf-8"))["conversation_count"] == 1
    with hitherto.open(None) as library:
        report = library.import_file(file)
        assert (len(report.chats), report.warnings, report.skipped) == (1, [], [])
        assert library.characters.get("Orla").description == "A keeper."
        assert [book.name for book in report.lorebooks] == ["World"]
