from support.postgres import PASSWORD


def test_one_command_moves_the_library_and_the_others_then_use_it(run, chat, postgres, monkeypatch):
    before = run("show", "Mill").out
    report = run("move", postgres).out
    assert "verified. Chats: 1; messages: 12." in report and PASSWORD not in report
    chat.rename("Left behind")
    monkeypatch.setenv("HITHERTO_DATABASE", postgres)
    assert run("show", "Mill").out == before


def test_there_must_be_a_library_to_move_and_a_url_to_move_it_to(refusal, home, postgres, monkeypatch):
    assert "There is no library" in refusal("move", postgres)
    monkeypatch.setenv("HITHERTO_DATABASE", "stories.db")
    assert "postgresql:// URL" in refusal("chats")
    assert not home.exists()
