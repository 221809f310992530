"""Which connection writes memory."""

import pytest
from support.model_server import Scripted, stand_in

import hitherto


@pytest.fixture(autouse=True)
def two(connections, server, other):
    connections.add("replies", **server.fields)
    connections.add("cheap", **other.fields)


def test_memory_uses_the_one_that_the_setting_names(library, chat, server, other):
    library.configure(memory_connection="Cheap")
    report = chat.build()
    assert (report.written, report.notice, len(other.requests), server.received) == (2, None, 2, [])


@pytest.mark.parametrize(
    ("wanted", "cause"), [("", "no connection of its own"), ("cheap", "no connection 'cheap'")]
)
def test_an_empty_or_deleted_one_falls_back_and_says_so(library, chat, server, wanted, cause):
    library.configure(memory_connection=wanted)
    library.connections.delete("cheap")
    for notice in (chat.queue.status().notice, chat.build().notice):
        assert cause in notice
        assert "the current connection, 'replies'" in notice
    assert len(server.requests) == 2


def test_the_setting_follows_a_rename(library, chat, other):
    library.configure(memory_connection="cheap")
    library.connections.rename("cheap", "thrifty")
    library.connections.rename("replies", "talk")
    assert library.settings.memory_connection == "thrifty"
    assert (chat.build().notice, len(other.requests)) == (None, 2)


def test_the_variables_go_before_what_is_stored_and_say_so(library, file, chat, server, other, monkeypatch):
    library.configure(memory_connection="replies")
    monkeypatch.setenv("HITHERTO_BASE_URL", other.url)
    monkeypatch.setenv("HITHERTO_MODEL", "small")
    with hitherto.open(file) as again:
        assert "does not use 'replies'" in again.chat(chat.id).build().notice
    assert (len(other.requests), server.received) == (2, [])
    assert "authorization" not in other.requests[0].headers


def test_a_given_model_goes_before_both(file, chat, server, other, monkeypatch):
    monkeypatch.setenv("HITHERTO_BASE_URL", other.url)
    with hitherto.open(file, model=stand_in) as again:
        assert again.chat(chat.id).build().written == 2
    assert server.received == other.received == []


def test_a_change_from_elsewhere_is_seen_at_the_next_job(file, chat, server, other):
    def switch_and_write(messages):
        with hitherto.open(file) as elsewhere:
            elsewhere.connections.use("cheap")
        return stand_in(messages)

    server.writer = switch_and_write
    assert chat.build().written == 2
    assert (len(server.requests), len(other.requests)) == (1, 1)


def test_background_work_starts_when_a_connection_is_chosen(connections, file, chat, other):
    connections.delete("replies")
    other.script(call := Scripted())
    with hitherto.open(file, background=True):
        assert not call.arrived.wait(0.4)
        connections.use("cheap")
        assert call.arrived.wait(30)


def test_a_mended_key_lifts_a_refusal(connections, chat, server):
    connections.change("replies", api_key="a-wrong-key-altogether")
    assert "Check the key (in the connection 'replies')" in chat.build().errors[0]
    assert chat.queue.status().hold == "refused"
    connections.change("replies", api_key=server.key)
    assert chat.queue.status().hold is None


def test_embeddings_use_memorys_connection_in_a_library_in_memory(connections, other):
    with hitherto.open(None) as library:
        library.connections.copy_from(connections)
        library.configure(
            writer="builtin", memory_connection="cheap", embedding_source="connection", embedding_model="e"
        )
        chat = library.create_chat()
        chat.append("user", "The key is under the step.")
        chat.build()
    assert {request.path for request in other.received} == {"/v1/embeddings"}
