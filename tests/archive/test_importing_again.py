from support.archives import row_count, seen, tree
from support.played import open_library, play, texts
from support.tavern import chat_file, turns

from hitherto.accounts.users import library_of


def test_the_same_archive_adds_nothing_and_undoes_nothing(story, other, exported):
    story.branch()
    file = exported(story, family=True)
    other.import_file(file)
    copy = other.chat(story.id)
    copy.delete(copy.messages()[-1].id)
    copy.edit(copy.messages()[0].id, "Reworded here.")
    copy.append("user", "Played since.")
    before = seen(copy), len(other.chats())
    assert len(other.import_file(file).chats) == 2
    assert (seen(copy), len(other.chats())) == before


def test_an_older_export_of_a_chat_that_has_only_grown_adds_nothing(library, story, exported):
    file = exported(story)
    play(story, 3)
    library.import_file(file)
    assert [chat.message_count for chat in library.chats()] == [13]


def test_a_newer_export_brings_the_family_up_to_date(library, story, other, exported):
    [copy] = other.import_file(first := exported(story)).chats
    seen(copy)
    chats, revisions = len(other.chats()), row_count(other, "revisions")
    play(story, 6)
    story.build()
    story.checkpoint("Here")
    other.import_file(exported(story, family=True))
    other.import_file(first)
    assert (seen(copy), tree(copy)) == (seen(story), tree(story))
    assert (len(other.chats()), row_count(other, "revisions")) == (chats + 1, revisions + 6)


def test_a_chat_that_has_only_followed_its_file_is_the_same_chat_in_both_directions(library, other, exported):
    [chat] = library.import_files([("Ferry.jsonl", chat_file(turns(4)))]).chats
    [copy] = other.import_file(older := exported(chat)).chats
    library.import_files([("Ferry.jsonl", chat_file(turns(6)))])
    for report in (library.import_file(older), other.import_file(exported(chat))):
        assert ([one.id for one in report.chats], report.warnings) == ([chat.id], [])
    other.import_files([("Ferry.jsonl", chat_file(turns(7)))])
    assert (chat.message_count, copy.message_count) == (6, 7)


def test_a_chat_that_is_brought_up_to_date_keeps_its_title_and_lorebooks(story, other, exported):
    [copy] = other.import_file(exported(story)).chats
    copy.rename("My name for it")
    other.save_lorebook("Mine", {"entries": {}}).attach(copy)
    story.append("user", "There.")
    other.import_file(exported(story))
    assert (texts(copy)[-1], copy.title) == ("There.", "My name for it")
    assert [book.name for book in copy.lorebooks()] == ["Mine"]


def test_when_both_have_changed_both_are_kept_once(story, other, exported):
    [copy] = other.import_file(exported(story)).chats
    copy.append("user", "Here.")
    story.append("user", "There.")
    chats, file = len(other.chats()), exported(story)
    report = other.import_file(file)
    other.import_file(file)
    assert "Both are kept" in report.warnings[0]
    assert (texts(copy)[-1], texts(report.chats[0])[-1]) == ("Here.", "There.")
    assert (report.chats[0].title, len(other.chats())) == ("The lamp (restored)", chats + 1)


def test_another_owners_chat_of_the_same_id_is_left_alone(story, exported):
    story.branch()
    file = exported(story, family=True)
    with open_library() as shared:
        ada, bo = library_of(shared, "ada"), library_of(shared, "bo")
        for library in (ada, bo, bo):
            library.import_file(file)
        assert len(bo.chats()) == 2
        assert seen(bo.chats()[0]) == seen(story)
        for chat in bo.chats():
            bo.delete_chat(chat.id)
        assert (seen(ada.chat(story.id)), tree(ada.chat(story.id))) == (seen(story), tree(story))


def test_a_key_that_a_chat_here_has_stays_with_it(library, other, exported):
    mine = other.get_or_create_chat("channel")
    [copy] = other.import_file(exported(library.get_or_create_chat("channel"))).chats
    assert (copy.key, other.get_or_create_chat("channel").id) == (None, mine.id)
