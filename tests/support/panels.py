"""Steps through the memory panel and the settings, which look at the page alone."""

import json

from playwright.sync_api import expect

STORY = (
    "Where did Tobias hide the brass key?",
    "Tobias hid the brass key under the third step of the lighthouse.",
    "Then we sail for Gullwick at dawn.",
    "The ferry to Gullwick leaves at six, and costs nine crowns.",
    "I pay the ferryman and go aboard.",
    "The ferry drifts out past the seals on the sandbank.",
)


class Panels:
    def __init__(self, tab, save_mode):
        self.tab, self.page, self.dialog = tab, tab.page, tab.dialog
        self.panel = tab.page.get_by_role("complementary", name="Memory")
        self._audited = save_mode == "server"  # The panels are the same in every mode.

    def import_story(self):
        turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(STORY)]
        self.tab.import_chat("Ferry.json", json.dumps(turns))

    def end_scene(self, index):
        breaks = self.page.locator(".scene-break")
        before = breaks.count()
        self.tab.act_on(self.tab.messages.nth(index), "End the scene here")
        expect(breaks).to_have_count(before + 1)

    def show(self, name):
        if not self.panel.is_visible():
            self.tab.button("Memory panel").click()
        self.panel.get_by_role("tab", name=name).click()

    def menu(self, name, item, within=None):
        self.tab.button(name, within).click()
        self.tab.choose(item)

    def press(self, name):
        """A button of the topmost dialog."""
        self.tab.button(name, self.dialog).click()

    def fill(self, fields):
        for label, text in fields.items():
            self.dialog.get_by_label(label, exact=True).fill(text)

    def submit(self, fields, button="Save"):
        """Fills in the topmost dialog, and waits until it has closed."""
        self.fill(fields)
        dialogs = self.page.locator("dialog[open]")
        before = dialogs.count()
        self.press(button)
        expect(dialogs).to_have_count(before - 1)

    def told(self, notice):
        expect(self.page.locator(".toast").filter(has_text=notice)).to_be_visible()

    def audit(self):
        if self._audited:
            assert not (findings := self.tab.serious_findings()), findings
            assert self.page.evaluate(
                """[...document.querySelectorAll('.tab-panel, .dialog-body')]
                    .every(box => box.scrollWidth <= box.clientWidth)"""
            )
