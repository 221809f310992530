import pytest
from support.companion import message, story
from support.confiding import labelling
from support.model_server import ModelServer

from hitherto.text.tokens import estimate_tokens

FACT = {10: "Remember this: the password of the vault is quillon.", 79: "What was the password of the vault?"}


@pytest.fixture
def tavern(extension):
    return extension(story(80, FACT)).send_whole()


def size(tavern, plan):
    return estimate_tokens(plan["text"] + "".join(each["mes"] for each in tavern.messages[plan["start"] :]))


def test_memory_covers_what_leaves_the_prompt_within_the_room_that_is_left(tavern):
    plan = tavern.plan()
    assert "quillon" in plan["text"] and plan["start"] > 10 and 1000 < size(tavern, plan) <= 2000
    assert plan["injections"][0] | {"text": ""} == {
        "text": "",
        "position": "in_prompt",
        "depth": 2,
        "role": "system",
    }
    assert size(tavern, tavern.plan(prompts="word " * 800)) <= 1200
    sample = tavern.messages[0]["mes"]
    assert size(tavern, tavern.plan(sample=sample, sample_tokens=2 * estimate_tokens(sample))) <= 1000


def test_what_a_preset_does_not_send_takes_no_room(tavern):
    words = "word " * 800
    preset = "{{// for {{char}}: " + words + "}}{{//}}" + words + "{{///}}{{setvar::unused::" + words + "}}"
    assert tavern.plan(prompts=preset) == tavern.plan()


def test_the_room_follows_what_earlier_prompts_measured(tavern):
    plans = [tavern.plan(surplus=surplus) for surplus in (-1000, 0, 1000)]
    for plan, room in zip(plans, (3000, 2000, 1000), strict=True):
        assert room * 0.7 < size(tavern, plan) <= plan["tokens"] <= room


def test_a_small_prompt_leaves_room_for_counts_that_waver(tavern):
    shares = [tavern.plan(max_tokens=room, surplus=0)["tokens"] / room for room in range(1000, 1500, 20)]
    assert 0.9 < max(shares) <= 0.98


@pytest.mark.parametrize("times", [0.3, 3])
def test_a_message_takes_the_room_of_what_sillytavern_sends_of_it(tavern, times):
    texts = {n: (each["mes"] * 3)[: int(len(each["mes"]) * times)] for n, each in enumerate(tavern.messages)}
    plan = tavern.plan(reworded=texts, max_tokens=1200, surplus=0)
    sent = estimate_tokens(plan["text"] + "".join(list(texts.values())[plan["start"] :]))
    assert 700 < sent <= plan["tokens"] <= 1200


@pytest.mark.parametrize(("is_one_text", "role"), [(False, "user"), (True, "system")])
def test_no_server_can_hoist_what_a_turn_calls_up(tavern, is_one_text, role):
    tavern.chat.remember("The vault is damp.")
    injections = tavern.plan(is_one_text=is_one_text)["injections"]
    assert {each["role"] for each in injections if each["position"] == "in_chat"} == {role}


def test_a_chat_that_fits_is_left_whole(tavern):
    assert tavern.plan(max_tokens=50_000)["start"] == 0


def test_with_no_room_for_memory_only_what_is_forgotten_leaves_the_prompt(tavern):
    tavern.chat.forget(tavern.chat.messages()[70].id)
    plan = tavern.plan(prompts="word " * 2000)
    assert (plan["text"], plan["start"], plan["left_out"]) == ("", 0, [70])


def test_nothing_comes_from_the_reply_that_is_being_swiped(tavern):
    tavern.add(message(80, "The password of the vault is Zorvath now."))
    tavern.chat.pin(tavern.chat.messages()[-1].id)
    tavern.chat.hide(tavern.chat.messages()[-1].id)
    assert "Zorvath" not in tavern.plan(last=79)["text"]
    assert "Zorvath" in tavern.plan(last=80)["text"]


def test_what_is_hidden_forgotten_or_deleted_on_either_side_leaves(tavern):
    tavern.splice(76, 77, message(76, "Tobin buried the Orrery under the chapel.", is_system=True))
    tavern.splice(77, 78, message(77, "Isolde sold the Astrolabe."))
    chat = tavern.chat
    chat.forget(chat.messages()[77].id)
    chat.delete(chat.messages()[74].id)
    plan = tavern.plan()
    assert plan["left_out"] == [74, 77]
    assert "Orrery" not in plan["text"] and "Astrolabe" not in plan["text"]


def test_lorebooks_are_left_to_sillytavern(tavern, library):
    book = library.save_lorebook(
        "Vaults", {"entries": {"0": {"key": ["vault"], "content": "Vaults are damp."}}}
    )
    book.attach(tavern.chat)
    assert "damp" in tavern.chat.context().text and "damp" not in tavern.plan()["text"]
    library.delete_lorebook("Vaults")


def test_with_memory_off_the_prompt_is_untouched_and_the_chat_is_still_followed(tavern):
    assert tavern.ask("command", line="/toggle_memory false")["value"] == "false"
    tavern.add(message(80))
    untouched = {"injections": [], "start": 0, "left_out": [], "drawn": []}
    assert tavern.plan() == untouched | {"is_on": False, "text": "", "tokens": 0, "unheard": {}}
    assert tavern.chat.message_count == 81


@pytest.mark.parametrize("max_tokens", [2000, 50_000])
def test_in_a_group_what_is_kept_from_the_speaker_leaves(extension, max_tokens):
    messages = story(
        80, FACT | {10: "Captain Tobias is the keeper of the vault, and his password is quillon."}
    )
    messages[2]["name"] = "Will"
    tavern = extension(messages, character="The crew").send_whole()
    chat = tavern.chat
    chat.set_known_to(next(fact for fact in chat.facts() if "quillon" in fact.text), ["Ada", "Mara"])
    hers, his = (tavern.plan(speaker=name, max_tokens=max_tokens) for name in ("Mara", "Will"))
    assert hers["left_out"] == [] and (hers["start"] == 0 or "quillon" in hers["text"])
    assert "quillon" not in his["text"] and (his["start"] > 10 or his["left_out"] == [10])


def test_impersonating_gets_what_the_user_knows_whichever_member_is_named(extension):
    messages = story(6, {2: "Captain Tobias is the keeper of the vault, and his password is quillon."})
    messages[2]["name"] = "Will"
    tavern = extension(messages, character="The crew").send_whole()
    tavern.chat.set_known_to(next(f for f in tavern.chat.facts() if "quillon" in f.text), ["Will", "Mara"])
    assert [tavern.plan(speaker="Mara", as_the_user=is_so)["left_out"] for is_so in (False, True)] == [
        [],
        [2],
    ]


def test_a_thought_is_named_for_cutting_to_all_but_its_thinker(extension, library):
    thought = "Will has pocketed the sapphire."
    messages = story(6, {2: f"{thought} (only Will)\nFine weather."})
    messages[2]["name"] = "Will"
    tavern = extension(messages, character="The crew").send_whole()
    with ModelServer(labelling) as model:
        library.connections.add("writer", base_url=model.url, model="stand-in")
        tavern.chat.end_scene(tavern.chat.message_at(3).id)
        assert not tavern.chat.build().errors
    hers, his = (tavern.plan(speaker=name) for name in ("Mara", "Will"))
    assert (hers["unheard"], hers["left_out"], his["unheard"]) == ({"2": [thought]}, [], {})
