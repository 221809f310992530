"""Each member of a group gets only what they may know."""

import json

import pytest
from support.archives import occupied
from support.confiding import OPEN, QUESTION, SECRET, labelling, play_scene
from support.moves import take_along

import hitherto
from hitherto.engine.handles import reading
from hitherto.engine.knowing import as_known_to

CONFIDED = f"{SECRET} (only Ada, Will)"


@pytest.fixture
def library():
    with hitherto.open(None, model=labelling) as library:
        library.configure(detect_scenes=False, retry_seconds=0)
        yield library


def sent(chat, speaker, query=QUESTION):
    prompt = json.dumps(chat.prompt(4000, speaker=speaker))
    return f"{chat.context(query, 2000, speaker=speaker).text}\n{prompt}"


def knowers(chat, word="doubloons"):
    return [name for name in chat.group.members if word in sent(chat, name).lower()]


def fact_with(chat, word="doubloons"):
    return next(fact for fact in chat.facts() if word in fact.text)


def test_a_secret_is_in_no_fact_line_title_passage_or_message_of_one_who_was_not_told(crew):
    play_scene(crew, CONFIDED, f"{OPEN} (open)")
    assert (knowers(crew), knowers(crew, "marigold")) == (["Will"], list(crew.group.members))
    assert f"{SECRET} (Known only to Ada, Will.)" in sent(crew, "Will")
    assert crew.next_speaker() == "Mara" and "doubloons" not in crew.context(QUESTION).text
    assert SECRET in crew.recap().text and SECRET in crew.recall("doubloons")[0].text


@pytest.mark.parametrize("is_written", [False, True])
def test_a_whisper_and_all_that_is_made_of_it_reach_only_its_hearers(crew, is_written):
    whisper = crew.append("user", f"{SECRET} (open)", to=["Will"])
    crew.append("assistant", "Ninety doubloons! I will find them.")
    crew.pin(whisper.id)
    if is_written:
        play_scene(crew, f"{OPEN} (open)")
        assert fact_with(crew).known_to == ("Ada", "Will")
    assert knowers(crew) == ["Will"]
    assert f"Ada (whispering to Will): {SECRET}" in sent(crew, "Will")
    crew.toggle_memory(False)
    assert knowers(crew) == ["Will"]


def test_a_whisper_calls_up_no_lorebook_entry_for_others(library, crew):
    entry = {"key": ["harbourmaster"], "content": "Doubloons are cursed gold."}
    library.save_lorebook("Coins", {"entries": [entry]}).attach(crew)
    crew.append("user", SECRET, to=["Will"])
    assert [name for name in crew.group.members if "cursed" in json.dumps(crew.prompt(speaker=name))] == [
        "Will"
    ]


def test_outside_a_group_the_knowers_are_those_who_speak_and_those_who_are_named_in_part():
    def labelling_in_full(messages):
        return labelling(messages).replace(
            "only Ada", "only Ada Finch, Emmet Sallow, Mara, Old Osgood, Emmet's men"
        )

    with hitherto.open(None, model=labelling_in_full) as library:
        chat = library.create_chat("Barge", character="Mara", user="Ada")
        play_scene(chat, ("Mara", "Emmet, stay. The old pump can wait."), f"{SECRET} (only Ada)")
        assert fact_with(chat).known_to == ("Ada Finch", "Emmet", "Mara")


def test_a_secret_that_awaits_a_rewrite_names_nobody_from_a_wording_that_is_gone():
    with hitherto.open(
        None, model=lambda asked: labelling(asked).replace("only Ada", "only Ada, Osgood")
    ) as library:
        chat = library.create_chat("Barge", character="Mara", user="Ada")
        first = play_scene(chat, "Osgood is listening.", f"{SECRET} (only Ada)")
        assert fact_with(chat).known_to == ("Ada", "Osgood")
        chat.remember(SECRET)
        chat.edit(first.id, "Nobody is listening.")
        assert fact_with(chat).known_to == ("Ada", "someone else")


def test_a_pinned_secret_stays_one(crew):
    play_scene(crew, CONFIDED, f"{OPEN} (open)")
    crew.pin(crew.scenes()[0].lines[0])
    crew.auto_lorebook.pin_fact(fact_with(crew))
    crew.auto_lorebook.edit("Ada", pinned=True)
    assert knowers(crew) == ["Will"]


def test_being_told_adds_a_knower_from_there_on_and_a_secret_can_come_out(crew):
    first = play_scene(crew, CONFIDED)
    told = play_scene(crew, "Ada tells Mara of the ninety doubloons. (changed; only Ada, Mara)")
    assert fact_with(crew).known_to == ("Ada", "Will", "Mara")
    assert SECRET in sent(crew, "Mara") and knowers(crew.branch(first.id)) == ["Will"]
    assert "doubloons" not in json.dumps(crew.prompt(speaker="Mara", before=told.id))
    out = play_scene(crew, "Ada announces her debt of ninety doubloons. (told all)")
    assert fact_with(crew).known_to == () and SECRET in sent(crew, "Tobin Reed")
    crew.delete(out.id)
    assert knowers(crew) == ["Mara", "Will"]


def test_a_later_retelling_that_the_writer_did_not_mark_is_kept_too(crew):
    play_scene(crew, CONFIDED)
    play_scene(crew, "Ada frets over the harbourmaster and his ninety doubloons. (open)")
    assert "doubloons" not in crew.context(QUESTION, speaker="Mara").text


def test_who_missed_a_secret_change_still_believes_the_old_fact(crew):
    play_scene(crew, "The key is in the teapot. (open)")
    play_scene(crew, "The key is now in the bilge. (changed; only Ada, Will)")
    hers, his = (crew.context("Where is the key?", speaker=name).text for name in ("Mara", "Will"))
    assert "teapot" in hers and "bilge" not in hers and "Since changed" not in hers
    assert "bilge" in his and "- The key is in the teapot." not in his


def test_a_thought_is_cut_from_its_message_and_the_rest_is_heard(crew):
    play_scene(crew, ("Tobin Reed", f"Tobin has pocketed the sapphire. (only Tobin)\n{OPEN} (open)"))
    assert knowers(crew, "sapphire") == ["Tobin Reed"]
    assert f"Tobin Reed: […] (only Tobin)\n{OPEN}" in crew.prompt(speaker="Mara")[-2]["content"]


def test_the_card_that_narrates_a_secret_knows_it(library, crew):
    told = ("Mara", "Gorse has bribed the lockkeeper. (only Gorse, lockkeeper)")
    play_scene(crew, told)
    assert knowers(crew, "bribed") == ["Mara"]
    solo = library.create_chat(character="Narrator", user="Ada")
    play_scene(solo, f"{SECRET} (only Ada, Gorse)")
    assert f"{SECRET} (Known only to Ada, Gorse.)" in solo.context(QUESTION).text
    assert "doubloons" not in solo.context(QUESTION, speaker="Mara").text


def test_a_person_says_who_knows_and_that_outlives_rebuilds_moves_and_branches(crew):
    first = play_scene(crew, CONFIDED, f"{OPEN} (open)")
    crew.set_known_to(fact_with(crew), [])
    crew.set_known_to(fact_with(crew, "Marigold"), ["Ada", "Tobin Reed"])
    crew.edit(crew.messages()[1].id, "The barge was christened Marigold. (open)")
    crew.rebuild_from(first.id)
    crew.build()
    with occupied() as other:
        for chat in (crew, take_along(crew, other)[0], crew.branch()):
            assert (knowers(chat), knowers(chat, "marigold")) == (list(crew.group.members), ["Tobin Reed"])
    crew.delete(crew.messages()[1].id)
    with reading(crew) as stored:
        assert [choice.fact.text for choice in stored.choices.knowers] == [SECRET]


@pytest.mark.parametrize("change", ["edit", "rebuild", "break", "reopened"])
@pytest.mark.parametrize("is_chosen", [False, True])
def test_a_secret_stays_one_while_its_scene_waits_to_be_written_again(crew, change, is_chosen):
    first = play_scene(crew, f"{SECRET} (open)" if is_chosen else CONFIDED, f"{OPEN} (open)")
    last = crew.messages()[-1]
    if is_chosen:
        crew.set_known_to(fact_with(crew), ["Ada", "Will"])
    if change == "rebuild":
        crew.rebuild_from(first.id)
    elif change == "reopened":
        crew.remove_break(last.id)
    elif change != "edit":
        crew.end_scene(first.id)
    if change in ("edit", "reopened"):
        crew.edit(first.id, "I still owe the harbourmaster those ninety doubloons.")
    assert (knowers(crew), knowers(crew, "marigold")) == (["Will"], list(crew.group.members))


def test_a_message_that_no_longer_tells_a_secret_is_heard_at_once(crew):
    crew.edit(play_scene(crew, CONFIDED, f"{OPEN} (open)").id, "Breakfast is kippers.")
    assert knowers(crew, "kippers") == list(crew.group.members)


def test_who_knew_a_deleted_note_says_nothing_of_the_next(crew):
    crew.set_known_to(crew.remember(SECRET), ["Will"])
    crew.auto_lorebook.delete_fact(fact_with(crew))
    crew.remember("Ada likes tea.")
    assert fact_with(crew, "tea").known_to == ()


def test_a_persons_note_can_be_a_secret(crew):
    crew.append("user", "Good morning.")
    crew.set_known_to(crew.remember(SECRET), ["Will"])
    assert (knowers(crew), fact_with(crew).known_to) == (["Will"], ("Will",))


@pytest.mark.parametrize("where", ["lore", "scene", "strike"])
@pytest.mark.parametrize("to", [[], ["Will"]])
def test_a_correction_of_a_secret_is_as_secret(crew, where, to):
    first = crew.append("user", f"{SECRET} (open)" if to else CONFIDED, to=to)
    play_scene(crew, f"{OPEN} (open)")
    fact, right = fact_with(crew), SECRET.replace("ninety", "twelve")
    if where == "lore":
        crew.auto_lorebook.write("Ada", right, attribute=fact.attribute)
    elif where == "scene":
        crew.scene_recap(first.id).edit(crew.scenes()[0].recap.replace("ninety", "twelve"))
    else:
        crew.strike(fact, right)
    assert knowers(crew) == knowers(crew, "twelve") == ["Will"]


def test_a_struck_secret_keeps_no_name_that_only_an_edited_message_had(library):
    chat = library.create_chat(character="Mara", user="Ada")
    first = play_scene(chat, f"{SECRET} (only Ada, Quillon)", "Ada counts ninety doubloons again. (open)")
    chat.strike(fact_with(chat, "harbourmaster"))
    chat.edit(first.id, SECRET)
    with reading(chat) as opened:
        assert [one.known_to for one in as_known_to(opened, None).listener._secrets] == [
            ("Ada", "someone else")
        ]


def test_bad_names_are_refused(crew):
    play_scene(crew, CONFIDED)
    with pytest.raises(hitherto.InvalidValueError, match="'Wil' is none of"):
        crew.context(speaker="Wil")
    with pytest.raises(hitherto.InvalidValueError, match="as a list"):
        crew.set_known_to(fact_with(crew), "Will")
    with pytest.raises(hitherto.InvalidValueError, match="facts"):
        crew.set_known_to(SECRET, ["Will"])
