def test_the_value_is_the_result_and_the_notice_goes_aside(run, chat):
    outcome = run("command", "Mill", "/toggle_memory false")
    assert (outcome.out, outcome.err) == ("false\n", "Memory is now disabled for this chat\n")
    assert not chat.memory_enabled


def test_a_line_may_come_as_several_words_with_a_negative_index(run, chat):
    result = run("command", "Mill", "branch", "-2", "Mara's", "way", "--json").json
    (branch,) = (child.chat for child in chat.family()[0].children)
    assert (result["chat"], branch.title, branch.message_count) == (branch.id, "Mara's way", 11)


def test_an_unknown_command_gets_one_line(refusal, chat):
    assert refusal("command", chat.id, "/recal key").endswith("Did you mean /recall?")
