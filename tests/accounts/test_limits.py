import pytest

import hitherto


def test_requests_are_limited_for_each_user(house):
    ada, tom = house.add("Ada"), house.add("Tom")
    house.users.limits(requests_per_minute=2)
    answers = [house.server.get("/api/chats", headers=ada.headers).status_code for _ in range(4)]
    assert (answers[:2], answers[-1]) == ([200, 200], 429)
    with house.socket(tom) as socket:
        for _ in range(3):
            socket.send("ping")
        assert socket.until("error")["error_type"] == "rate_limit"


def test_a_full_library_can_be_read_and_emptied_but_takes_no_more(house):
    server, ada = house.server, house.add("Ada")
    house.users.limits("Ada", storage_mb=1)
    big, small = ada.library.create_chat(), ada.library.create_chat()
    big.append("user", "x" * 1_000_000)
    more = {"messages": [{"role": "user", "content": "More"}]}
    refused = server.post(f"/api/chats/{small.id}/messages", json=more, headers=ada.headers)
    assert refused.json()["error"]["type"] == "storage_limit"
    with house.socket(ada) as socket:
        assert socket.play(small.id, "More")["error_type"] == "storage_limit"
    assert server.get("/api/usage", headers=ada.headers).json()["storage_mb"] > 1
    server.delete(f"/api/chats/{big.id}", headers=ada.headers)
    assert server.post(f"/api/chats/{small.id}/messages", json=more, headers=ada.headers).status_code == 201


@pytest.mark.parametrize("save_mode", ["server", "none"])
def test_replies_stop_when_the_days_tokens_are_spent(house, save_mode):
    ada = house.add("Ada")
    house.users.limits("Ada", tokens_per_day=5)
    with house.socket(ada) as socket:
        first = socket.play(None, "Hello there.", save_mode=save_mode)
        second = socket.play(first["conversation_id"], "Again.", save_mode=save_mode)
    assert (first["ending"], second["ending"], len(house.model.replies)) == ("done", "failed", 1)
    assert "tokens are spent" in second["error"]


def test_the_proxy_counts_against_the_days_tokens_and_keeps_to_the_operators_model(house):
    ada = house.add("Ada")
    house.users.limits("Ada", tokens_per_day=5)
    asked = {
        "model": "the-dearest",
        "messages": [{"role": "user", "content": "Hello there."}],
        "stream": True,
    }
    headers = ada.headers | {"X-Hitherto-Save-Mode": "none"}
    answers = [house.server.post("/v1/chat/completions", json=asked, headers=headers) for _ in range(2)]
    assert [answer.status_code for answer in answers] == [200, 429]
    assert house.model.replies[0].body["model"] == "stand-in"


def test_memory_counts_against_the_days_tokens(house):
    ada = house.add("Ada")
    house.users.limits("Ada", tokens_per_day=5)
    chat = ada.library.create_chat()
    for text in ("Tobias hid the key.", "Orla found it."):
        chat.end_scene(chat.append("user", text).id)
    chat.build()
    assert (len(house.model.requests), chat.queue.status().hold) == (1, "rate limit")


def test_a_user_calls_only_the_addresses_that_the_operator_allows(house):
    server, ada = house.server, house.add("Ada")
    own = {"base_url": house.model.url, "api_key": "sk-adas-own-key-0123456789"}
    for route, body in (("", {"name": "Own", **own}), ("/test", {"unsaved": own})):
        answer = server.post(f"/api/connections{route}", json=body, headers=ada.headers)
        assert "The operator decides" in answer.json()["error"]["message"]
    assert house.model.requests == []

    house.users.addresses(allow=[f"{house.model.url}/"])
    assert server.post("/api/connections", json={"name": "Own", **own}, headers=ada.headers).is_success
    moved = {"name": "Own", "base_url": f"{house.model.url}/../admin", "api_key": ""}
    assert server.patch("/api/connections", json=moved, headers=ada.headers).status_code == 400
    with house.socket(ada) as socket:
        socket.play(None, "Hello")
        assert house.model.replies[0].headers["authorization"] == f"Bearer {own['api_key']}"
        house.users.addresses(forbid=[house.model.url])
        for save_mode in ("server", "none"):
            assert socket.play(None, "Hello", save_mode=save_mode)["error_type"] == "no_model"


def test_a_user_gets_no_key_from_the_servers_environment(house):
    house.users.addresses(allow=[house.model.url])
    with pytest.raises(hitherto.InvalidValueError, match="Only the operator"):
        house.add("Ada").library.connections.add("Own", base_url=house.model.url, key_env="HOME")


def test_a_user_chooses_no_embedding_model_of_their_own(house):
    library = house.add("Ada").library
    library.configure(embedding_model="dear", embedding_source="connection")
    chat = library.create_chat()
    chat.append("user", "Tobias hid the key.")
    assert "operator's" in str(chat.build())
    assert house.model.requests == []
