def test_a_library_is_backed_up_and_restored(run, refusal, tmp_path):
    (example := tmp_path / "chat.json").write_text('[{"role": "user", "content": "Hello"}]')
    file = tmp_path / "backup.db"
    assert "no library" in refusal("backup", file)
    run("import", example)
    chats = run("chats", "--json").json
    assert "no API keys" in run("backup", file).err
    assert "--force" in refusal("backup", file)
    assert "--force" in refusal("restore", file)
    assert "before-restore" in run("restore", file, "--force").err
    assert run("chats", "--json").json == chats

    (library := tmp_path / "home" / "library.db").write_bytes(damaged := library.read_bytes()[:9000])
    refusal("restore", example, "--force")
    assert library.read_bytes() == damaged
    run("restore", file, "--force")
    assert run("chats", "--json").json == chats
    assert damaged in [kept.read_bytes() for kept in library.parent.glob("before-restore-*.db")]
