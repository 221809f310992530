import pytest

from hitherto.text.names import find_names
from hitherto.text.sentences import split_sentences
from hitherto.text.words import content_words


@pytest.mark.parametrize(
    "sentences",
    [
        ["It rained.", "Did it?", "Yes!"],
        ["Mrs. Finch met Dr. J. Okafor at 3.30 today.", "They left."],
        ['"Who?" she asked.', '"Me," he said.'],
        ["Well... maybe not.", "Fine."],
        ["ok so i left.", "was that bad?", "idk"],
        ["— Кто? — спросила она.", "Никто не ответил."],
        ["So did I.", "Then we ate."],
    ],
)
def test_sentences_end_where_a_reader_would_end_them(sentences):
    assert split_sentences(" ".join(sentences)) == sentences


def test_sentences_end_without_spaces_and_at_line_breaks():
    text = "他走了。“好！”「行こう。」と言った。\nno stop\n\nnext"
    assert split_sentences(text) == ["他走了。", "“好！”", "「行こう。」と言った。", "no stop", "next"]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Mara’s keys", "the KEY of mara"),
        ("she promised", "promises"),
        ("stopping", "stopped"),
        ("cities", "a city"),
        ("ключом", "Ключи"),
        ("l'auberge", "auberge"),
        ("ＡＢＣ", "abc"),
    ],
)
def test_forms_of_a_word_compare_equal(one, other):
    assert set(content_words(one)) == set(content_words(other)) != set()


def test_stop_words_are_left_out_and_numbers_kept():
    assert content_words("I don't think it's in room 7, und du?") == ["think", "room", "7"]


def test_scripts_without_spaces_give_pairs_of_characters():
    assert content_words("我的铜钥匙") == ["铜钥", "钥匙"]
    assert set(content_words("กุญแจ")) < set(content_words("ฉันมีกุญแจทอง"))


def test_vowel_signs_do_not_split_a_word():
    assert content_words("किताब") == ["किताब"]


def names_in(*sentences):
    return [[mention.name for mention in found] for found in find_names(sentences)]


def test_names_are_whole_and_have_no_titles():
    found = names_in("We took Captain Orla Finch to the Tower of Gulls with Mrs. Abney.")
    assert found == [["Orla Finch", "Tower of Gulls", "Abney"]]


def test_a_word_that_opens_a_sentence_is_a_name_only_on_other_evidence():
    found = names_in("Tavi left.", "Smoke rises.", "Ouch!", "Tell Tavi on Monday.", '"No," Brom says.')
    assert found == [["Tavi"], [], [], ["Tavi"], ["Brom"]]


def test_german_nouns_are_not_names():
    assert names_in("Ich weiß, dass Konrad den alten Schlüssel hat, und das ist nicht gut.") == [["Konrad"]]


def test_names_are_found_without_capitals():
    assert names_in("赵铁柱说：“走吧。”", "我相信赵铁柱。", "田中さんとガルドが来た。") == [
        ["赵铁柱"],
        ["赵铁柱"],
        ["田中", "ガルド"],
    ]
