import io
import json
import zipfile

import pytest


def say(server, chat, *texts):
    turns = [{"role": ("user", "assistant")[n % 2], "content": text} for n, text in enumerate(texts)]
    return [
        said["id"] for said in server.post(f"/api/chats/{chat.id}/messages", json={"messages": turns}).json()
    ]


def titles(server, **query):
    return [chat["title"] for chat in server.get("/api/chats", params=query).json()]


def test_a_chat_is_made_renamed_and_deleted(server):
    server.post("/api/characters", json={"name": "Mara", "first_mes": "Hello, {{user}}."})
    made = server.post("/api/chats", json={"character": "Mara", "user": "Ada"}).json()
    assert (made["title"], made["message_count"]) == ("Mara", 1)
    address = f"/api/chats/{made['id']}"
    assert server.get(f"{address}/messages").json()["messages"][0]["text"] == "Hello, Ada."
    changed = server.patch(address, json={"title": "Dusk", "memory_enabled": False}).json()
    assert (changed["title"], changed["memory_enabled"]) == ("Dusk", False)
    assert server.delete(address).status_code == 204
    assert server.get(address).json()["error"]["type"] == "not_found"


def test_a_key_names_one_chat(server):
    first, second = (server.post("/api/chats", json={"key": "channel-7"}).json() for _ in range(2))
    assert first["id"] == second["id"]


def test_chats_are_listed_newest_first_and_searched_as_typed(server, chat):
    other = server.library.create_chat("Prices")
    say(server, other, "It costs 100% more.", 'Ключ под "ступенькой".')
    chat.swipe(chat.append("assistant", "A swiped-away heron.").id, "It costs 100 more.")
    assert titles(server) == ["The lamp", "Prices"]
    assert titles(server, offset=1, limit=1) == ["Prices"]
    for words in ("100%", "PRICES", "ключ", '"ступенькой"'):
        assert titles(server, q=words) == ["Prices"]
    assert titles(server, q="heron") == titles(server, q="c_sts") == titles(server, q="sent_at") == []


def test_messages_are_read_in_pages(server, chat):
    ids = say(server, chat, *map(str, range(9)))

    def page(**query):
        found = server.get(f"/api/chats/{chat.id}/messages", params=query).json()
        assert found["total"] == 9
        return [(message["index"], int(message["text"])) for message in found["messages"]]

    assert page(limit=2) == [(7, 7), (8, 8)]
    assert page(offset=1, limit=2) == [(1, 1), (2, 2)]
    assert page(offset=8, limit=5) == [(8, 8)]
    assert page(offset=9) == []
    server.delete(f"/api/chats/{chat.id}/messages/{ids[0]}")
    assert server.get(f"/api/chats/{chat.id}/messages/{ids[4]}").json()["index"] == 3


def test_a_message_is_edited_swiped_marked_and_given_data(server, chat):
    address = f"/api/chats/{chat.id}/messages/{say(server, chat, 'One')[0]}"
    assert server.post(f"{address}/swipes", json={"text": "Two"}).json()["swipe_count"] == 2
    marks = {"hidden": True, "pinned": True, "excluded": True}
    changed = server.patch(address, json={"selected": 0, "text": "Uno", **marks}).json()
    assert marks.items() <= changed.items()
    assert [swipe["text"] for swipe in server.get(f"{address}/swipes").json()] == ["Uno", "Two"]
    assert server.patch(f"{address}/data", json={"mood": [1]}).json()["mood"] == [1]
    assert server.delete(f"{address}/swipes/0").json()["text"] == "Two"


def test_a_checkpoint_is_linked_from_its_message(server, chat):
    first, _ = say(server, chat, "One", "Two")
    asked = {"kind": "checkpoint", "at": first, "title": "Before"}
    made = server.post(f"/api/chats/{chat.id}/branches", json=asked).json()
    links = server.get(f"/api/chats/{chat.id}/messages/{first}").json()["branches"]
    assert links == [{"id": made["id"], "title": "Before", "kind": "checkpoint"}]
    family = server.get(f"/api/chats/{made['id']}/family").json()
    assert [(each["parent_id"], each["message_count"]) for each in family] == [(None, 2), (chat.id, 1)]
    parting = server.get(f"/api/chats/{chat.id}/compare/{made['id']}").json()
    assert (parting["last_shared_id"], parting["ours"][0]["text"]) == (first, "Two")


def test_another_program_syncs_its_view(server, chat):
    for text in ("Old", "New"):
        view = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": text}]
        report = server.post(f"/api/chats/{chat.id}/sync", json={"messages": view}).json()
    assert (report["added"], report["changed"], chat.message_at(1).text) == (0, 1, "New")


def test_commands_are_listed_completed_and_run(server, chat):
    assert "toggle_memory" in [command["name"] for command in server.get("/api/commands").json()]
    assert "/toggle_memory" in server.post(f"/api/chats/{chat.id}/completions", json={"line": "/tog"}).json()
    server.post(f"/api/chats/{chat.id}/commands", json={"line": "/toggle_memory false"})
    assert not chat.memory_enabled


def test_files_are_imported_and_a_bad_one_is_named(server):
    files = [("files", ("Dusk.txt", b"Ada: Hello.\nMara: Good evening.\n")), ("files", ("none.json", b""))]
    assert server.post("/api/import?dry_run=true", files=files).json()["chats"][0]["messages"] == 2
    assert titles(server) == []
    report = server.post("/api/import", files=files).json()
    assert [skipped["name"] for skipped in report["skipped"]] == ["none.json"]
    assert titles(server) == ["Dusk"]


@pytest.mark.parametrize("format", ["sillytavern", "json"])
@pytest.mark.parametrize(("paused", "hold"), [(True, "paused"), (False, None)])
def test_a_chat_can_arrive_with_its_queue_paused(server, chat, format, paused, hold):
    say(server, chat, "The tide is out.")
    file = server.get(f"/api/chats/{chat.id}/export", params={"format": format}).content
    server.library.delete_chat(chat.id)
    report = server.post("/api/import", params={"paused": paused}, files={"files": ("Lamp.json", file)})
    assert server.get(f"/api/chats/{report.json()['chats'][0]['id']}/queue").json()["hold"] == hold


@pytest.mark.parametrize("format", ["sillytavern", "markdown", "html", "json"])
def test_an_export_is_a_download_whatever_its_title(server, chat, format):
    chat.rename('../é"; x=1')
    say(server, chat, "The tide is out.")
    answer = server.get(f"/api/chats/{chat.id}/export", params={"format": format})
    disposition = answer.headers["content-disposition"]
    assert disposition.startswith("attachment; ")
    assert not {'"', "/"} & set(disposition)
    assert disposition.count(";") == 1
    assert "The tide is out." in answer.text


def test_a_family_is_exported_as_a_zip(server, chat):
    say(server, chat, "One", "Two")
    chat.branch()
    answer = server.get(f"/api/chats/{chat.id}/export?format=sillytavern-family")
    with zipfile.ZipFile(io.BytesIO(answer.content)) as archive:
        files = [archive.read(name).splitlines() for name in archive.namelist() if name.endswith(".jsonl")]
    assert [json.loads(lines[-1])["mes"] for lines in files] == ["Two", "Two"]


def test_a_page_is_told_of_changes_from_anywhere(server, chat, socket):
    chat.append("user", "Hello")
    assert socket.until("changed")["conversation_ids"] == [chat.id]
    server.library.delete_chat(chat.id)
    assert socket.until("changed")["conversation_ids"] == [chat.id]
