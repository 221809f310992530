from playwright.sync_api import expect

TOP_OF = "index => document.querySelector(`[data-index='${index}']`).getBoundingClientRect().top"


def long_chat(library, length):
    chat = library.create_chat("The long road", character="Mara")
    chat.toggle_memory(False)
    roles = ("user", "assistant")
    chat.extend(
        [{"role": roles[n % 2], "content": f"Mile {n}." + " Dust." * (n % 7 * 9)} for n in range(length)]
    )
    return chat


def test_scrolling_slides_a_small_window_without_moving_what_is_read(server, open_tab):
    chat = long_chat(server.library, 2000)
    tab = open_tab(f"/#/chat/{chat.id}")
    expect(tab.texts.last).to_contain_text("Mile 1999.")
    expect(tab.texts.last).to_be_in_viewport()
    held = tab.messages.count()
    assert held < 100

    oldest = 2000 - held
    top = tab.page.evaluate(
        f"() => {{ document.querySelector('.transcript').scrollTop = 0; return ({TOP_OF})({oldest}) }}"
    )
    expect(tab.page.locator(f"[data-index='{oldest - 1}']")).to_be_attached()
    assert abs(tab.page.evaluate(TOP_OF, oldest) - top) <= 1
    assert tab.messages.count() == held

    chat.edit(chat.message_at(oldest - 3).id, "Much longer. " * 200)
    chat.append("user", "Mile 2000.")
    expect(tab.page.get_by_text("Much longer.")).to_be_attached()
    assert abs(tab.page.evaluate(TOP_OF, oldest) - top) <= 1

    tab.page.keyboard.press("Alt+G")
    tab.page.get_by_label("Go to message number").fill("700")
    tab.page.keyboard.press("Enter")
    expect(tab.texts.get_by_text("Mile 700.")).to_be_in_viewport()
    tab.page.get_by_role("region", name="Messages").press("Home")
    expect(tab.texts.get_by_text("Mile 0.")).to_be_in_viewport()
    tab.box.press("PageDown")
    expect(tab.texts.get_by_text("Mile 0.")).not_to_be_in_viewport()
    tab.button("Go to the latest message").click()
    expect(tab.texts.get_by_text("Mile 2000.")).to_be_in_viewport()
    chat.append("assistant", "Dust. " * 300 + "\n\nThe sea.")
    expect(tab.texts.get_by_text("The sea.")).to_be_in_viewport()


def test_the_sidebar_finds_a_message_and_renames_and_deletes_chats(server, open_tab):
    long_chat(server.library, 300)
    other = server.library.create_chat("Mara - 2024-03-09@21h05m31s018ms - Branch #1")
    tab = open_tab(f"/#/chat/{other.id}")
    rows = tab.page.locator(".chat-row")
    expect(rows).to_have_count(2)
    tab.page.get_by_label("Search the chats").fill("mile 42.")
    expect(rows).to_have_count(1)
    tab.page.keyboard.press("ArrowDown")
    tab.page.keyboard.press("Enter")
    expect(tab.page.locator(".highlighted")).to_contain_text("Mile 42.")
    expect(tab.texts.get_by_text("Mile 42.")).to_be_in_viewport()

    rows.hover()
    tab.button("Actions for The long road").click()
    tab.choose("Rename…")
    tab.dialog.get_by_label("Title").fill("<i>Dust</i>")
    tab.page.keyboard.press("Enter")
    expect(tab.title).to_have_text("<i>Dust</i>")
    tab.page.go_back()
    expect(tab.title).to_contain_text("Mara · Branch #1 · Mar 9, 2024")

    tab.button("This chat").click()
    tab.choose("Delete…")
    with tab.page.expect_response(lambda response: response.request.method == "DELETE"):
        tab.button("Delete", tab.dialog).click()
    assert [chat.title for chat in server.library.chats()] == ["<i>Dust</i>"]

    tab.button("More").click()
    tab.choose("Delete all chats…")
    tab.button("Delete 1 chat").click()
    expect(tab.page.get_by_text("Deleted 1 chat.")).to_be_visible()
    assert not server.library.chats()
