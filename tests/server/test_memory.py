import pytest

STORY = (
    "Where did Tobias hide the brass key?",
    "Tobias hid the brass key under the third step of the lighthouse.",
    "Then we sail for Gullwick at dawn.",
    "The ferry to Gullwick leaves at six, and costs nine crowns.",
)


@pytest.fixture
def told(chat):
    ids = [chat.append(("user", "assistant")[n % 2], text).id for n, text in enumerate(STORY)]
    chat.end_scene(ids[1])
    return ids


@pytest.fixture
def call(server, chat):
    def call(method, route, body=None, **query):
        answer = server.request(method, f"/api/chats/{chat.id}/{route}", json=body, params=query)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    return call


def test_reading_memory_changes_nothing_that_a_page_would_be_told_of(chat, told, call):
    routes = ["", "story", "scenes", "recaps", "lore", "queue", "pins", "next-prompt", "messages", "family"]
    assert call("GET", "reading") == {"done": True, "percent": 100}
    counts = []
    for _ in range(2):
        for route in filter(None, routes):
            call("GET", route)
        counts.append(chat._row().changes)
    assert counts[0] == counts[1]


def test_the_queue_is_steered_and_recaps_name_their_messages(chat, told, call):
    assert call("POST", "queue/pause")["hold"] == "paused"
    (job,) = call("POST", "queue/resume")["jobs"]
    assert call("POST", f"queue/jobs/{job['id']}/cancel")["jobs"][0]["state"] == "cancelled"
    call("POST", "queue/retry")
    chat.build()
    assert call("GET", "queue")["spent"]["calls"] == 1
    page = call("GET", "recaps")
    assert [(scene["writer"], scene["closed"]) for scene in page["scenes"]] == [
        ("model", True),
        ("builtin", False),
    ]
    assert [recap["message_id"] for recap in page["messages"]] == told[:2]
    assert call("GET", "story")["sections"][0]["lines"][0]["message_ids"] == told[:1]


def test_a_recap_is_edited_and_an_older_version_selected(chat, told, call):
    chat.build()
    call("POST", "recaps/scene/versions", {"text": "My own words."}, message_id=told[0])
    found = call("GET", "recaps/scene/versions", message_id=told[0])
    assert (found["text"], [v["writer"] for v in found["versions"]]) == ("My own words.", ["model", "person"])
    call("POST", "recaps/scene/versions/0/select", message_id=told[0])
    call("DELETE", "recaps/scene/versions/1", message_id=told[0])
    assert "My own" not in call("GET", "recaps/running/versions")["text"]


def test_a_break_is_named_moved_and_removed(told, call):
    call("PATCH", f"messages/{told[1]}/scene", {"title": "The key", "end_at": told[2]})
    assert [(scene["last_id"], scene["named"]) for scene in call("GET", "scenes")] == [
        (told[2], True),
        (told[3], False),
    ]
    call("DELETE", f"messages/{told[2]}/break")
    assert len(call("GET", "scenes")) == 1


def test_lore_is_corrected_with_its_history_kept(told, call):
    for place in ("in a boot", "in a jar"):
        call("POST", "lore/facts", {"name": "Ring/Seal", "text": f"It is {place}.", "attribute": "place"})
    call("PATCH", "lore/facts", {"name": "Ring/Seal", "text": "It is in a jar.", "pinned": True})
    entry = call("GET", "lore/entry", name="Ring/Seal")
    assert [fact["line"]["text"] for fact in entry["facts"]] == ["It is in a jar."]
    assert [line["text"] for line in call("GET", "pins")["lines"]] == ["It is in a jar."]
    call("DELETE", "lore/entry", name="Ring/Seal")
    assert "Ring/Seal" not in [entry["name"] for entry in call("GET", "lore")]


def test_the_next_prompt_says_why_each_block_is_there(server, chat, told, call):
    book = {"entries": {"0": {"key": ["ferry"], "content": "The ferry is called Patience."}}}
    server.put("/api/lorebooks/book", json={"name": "Coast", "data": book})
    server.put("/api/lorebooks/attachment", json={"name": "Coast", "chat_id": chat.id})
    prompt = call("GET", "next-prompt")
    assert 0 < prompt["context"]["tokens"] < prompt["tokens"] < prompt["budget"]
    assert any("Patience" in block["text"] and block["reason"] for block in prompt["context"]["blocks"])
    assert call("POST", "context", {"query": "key"})["text"] == chat.context("key").text
    assert call("POST", "prompt", {"max_tokens": 500}) == chat.prompt(500)
    assert call("GET", "recall", q="nine crowns")[0]["message_id"] == told[3]
