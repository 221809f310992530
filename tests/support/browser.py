"""The page in a real Chromium: building it, opening it, and the steps that every flow takes."""

import runpy
import shutil
from contextlib import contextmanager
from functools import cache
from json import loads
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).resolve().parents[2]
AXE = "npm:axe-core@4.14.1"
DESKTOP = {"viewport": {"width": 1360, "height": 860}}
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True, "is_mobile": True}

web = runpy.run_path(str(ROOT / "web" / "build.py"))


@contextmanager
def chromium():
    """The one on PATH, or else Playwright's own."""
    web["build"]()
    expect.set_options(timeout=20_000)
    found = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=found, args=["--disable-gpu", "--no-proxy-server"]
        )
        yield browser
        browser.close()


@cache
def _axe_source():
    (package,) = loads(web["deno"]("info", "--json", "--no-lock", "--no-config", AXE))["npmPackages"].values()
    return Path(package["localPath"], "axe.min.js").read_text(encoding="utf-8")


class Tab:
    """A page, and what went wrong in it: exceptions, console errors and refusals of the security policy."""

    def __init__(self, page):
        self.page = page
        self.problems = []
        self.tolerated = []
        """Parts of the console errors that a test brings about, such as "status of 400"."""
        page.on("pageerror", lambda error: self.problems.append(error.stack or error.message))
        page.on("console", lambda line: line.type == "error" and self.problems.append(line.text))
        self.box = page.get_by_role("textbox", name="Message", exact=True)
        self.messages = page.locator("article.message")
        self.texts = page.locator("article.message > .prose")
        self.dialog = page.locator("dialog[open]").last
        self.title = page.get_by_role("heading", level=1)

    def unexpected_problems(self):
        return [text for text in self.problems if not any(part in text for part in self.tolerated)]

    def button(self, name, within=None):
        return (within or self.page).get_by_role("button", name=name, exact=True)

    def choose(self, item):
        self.page.get_by_role("menu").get_by_text(item, exact=True).click()

    def act_on(self, message, item):
        self.button("Message actions", message).click()
        self.choose(item)

    def new_chat(self, character="Mara", user="Ada"):
        self.page.keyboard.press("Alt+N")
        self.dialog.get_by_label("With", exact=True).fill(character)
        self.dialog.get_by_label("You are").fill(user)
        self.button("Start").click()
        expect(self.title).to_have_text(character)

    def send(self, text):
        expect(self.button("Send")).to_be_visible()
        self.box.fill(text)
        self.button("Send").click()

    def say(self, text):
        """Sends a message, and waits for the whole reply."""
        before = self.messages.count()
        self.send(text)
        expect(self.messages).to_have_count(before + 2)
        self.wait_for_reply()

    def wait_for_reply(self):
        expect(self.button("Regenerate", self.messages.last)).to_be_visible()
        expect(self.button("Send")).to_be_visible()

    def stop_clock(self):
        """From now on the page's time moves only with `page.clock.run_for`."""
        self.page.clock.install(time=0)
        self.page.clock.pause_at(3600)

    def drop(self, files):
        """Drops files, given as text by name, on the page."""
        self.page.evaluate(
            """files => {
                const dataTransfer = new DataTransfer();
                for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
                document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
            }""",
            [list(file) for file in files.items()],
        )

    def import_chat(self, name, text):
        self.drop({name: text})
        self.button("Open it").click()
        expect(self.messages.last).to_be_visible()

    def serious_findings(self):
        """What axe-core, from the npm registry, finds serious or critical in the page as it stands."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(_axe_source())
        found = self.page.evaluate("axe.run({ resultTypes: ['violations'] }).then(run => run.violations)")
        return [
            f"{rule['id']}: {node['html'][:200]}: {node['failureSummary']}"
            for rule in found
            if rule["impact"] in ("serious", "critical")
            for node in rule["nodes"]
        ]
