import pytest

KEY = "sk-a-very-secret-key-0123456789"


def test_a_connection_is_tried_before_it_is_stored(server, chat_model):
    chat_model.script('{"ok": true}')
    unsaved = {"base_url": chat_model.url, "model": "stand-in", "api_key": KEY}
    report = server.post("/api/connections/test", json={"unsaved": unsaved}).json()
    assert (report["ok"], report["models"]) == (True, ["stand-in"])
    assert chat_model.requests[0].headers["authorization"] == f"Bearer {KEY}"
    assert len(server.get("/api/connections").json()) == 1


def test_no_answer_holds_a_key(server, chat_model):
    new = {"name": "Paid", "base_url": chat_model.url, "api_key": KEY}
    answers = [
        server.post("/api/connections", json=new),
        server.post("/api/connections", json=new | {"name": "Bad", "timeout": KEY}),
        server.patch("/api/connections", json={"name": "Paid", "use": True}),
        server.get("/api/connections"),
        server.get("/api/config"),
    ]
    assert [answer.status_code for answer in answers] == [201, 422, 200, 200, 200]
    assert answers[-1].json()["model"]["name"] == "Paid"
    assert not any(KEY in answer.text for answer in answers)


@pytest.mark.parametrize("more", [{"key_env": "HOME"}, {"base_url": "http://127.0.0.1:1/v1"}])
def test_a_key_cannot_be_taken_from_the_server_or_sent_elsewhere(server, more):
    server.library.connections.change("Stand-in", api_key=KEY)
    assert server.patch("/api/connections", json={"name": "Stand-in", **more}).is_client_error


def test_a_profile_is_made_changed_and_given_to_a_chat(server, chat):
    described = {setting["name"]: setting for setting in server.get("/api/settings").json()}
    assert described["detect_scenes"]["default"] is True
    server.post("/api/profiles", json={"name": "Manual", "settings": {"detect_scenes": False}})
    assert server.patch(f"/api/chats/{chat.id}", json={"profile": "Manual"}).json()["profile"] == "Manual"
    assert not chat.settings.detect_scenes
    assert (
        server.patch("/api/profiles", json={"name": "Manual", "reset": ["detect_scenes"]}).json()["settings"]
        == {}
    )
    assert server.patch(f"/api/chats/{chat.id}", json={"profile": None}).json()["profile"] == "Default"


def test_bad_settings_make_no_profile(server):
    answer = server.post("/api/profiles", json={"name": "Bad", "settings": {"detect_scene": False}})
    assert "Did you mean detect_scenes?" in answer.json()["error"]["message"]
    assert len(server.get("/api/profiles").json()["profiles"]) == 1


def test_a_change_to_a_character_keeps_its_other_fields(server):
    server.post("/api/characters", json={"name": "A/B", "description": "Tall.", "scenario": "A pier."})
    server.patch("/api/characters", json={"name": "A/B", "scenario": "A ship."})
    card = server.get("/api/characters", params={"name": "A/B"}).json()
    assert (card["description"], card["scenario"]) == ("Tall.", "A ship.")
