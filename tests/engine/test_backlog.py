"""A turn waits neither for the upkeep of a whole long chat, nor beyond its time for a search."""

import threading

import pytest
from support.confiding import OPEN, SECRET, labelling, play_scene
from support.played import markers, open_library, play

from hitherto.engine import backlog, recall, upkeep
from hitherto.engine.handles import engine_of
from hitherto.engine.in_time import in_time
from hitherto.engine.turn import PromptRequest, plan_prompt
from hitherto.memory.spans import END
from hitherto.text.story import may_have_an_aside, split_message

INSTRUCTION = "((Never write my character's lines.))"


def arrived(library, count):
    chat = library.create_chat("Road", character="Mara", user="Ada")
    texts = [f"Mara counts lamp mk{number}x by the door." for number in range(count)]
    texts[count // 2 + 20] = INSTRUCTION
    texts[count // 2 + 21] = "The vault opens to the word quillon."
    chat.extend({"role": ("user", "assistant")[at % 2], "content": text} for at, text in enumerate(texts))
    chat.append("user", "Which word opens the vault?")
    return chat


@pytest.fixture
def quoted(monkeypatch):
    """The messages that the built-in writer has read."""
    read, recap_scene = set(), upkeep.builtin.recap_scene
    monkeypatch.setattr(
        upkeep.builtin,
        "recap_scene",
        lambda sources, tokens: read.update(s.message_id for s in sources) or recap_scene(sources, tokens),
    )
    return read


def test_the_first_prompt_of_a_long_chat_quotes_part_of_it_and_still_knows_the_rest(quoted):
    with open_library(detect_scenes=True) as library:
        context = (chat := arrived(library, 3000)).context(budget=2000)
        assert len(quoted) < 700
        assert (
            "quillon" in context.text and "Never write" in context.text and "skimmed" in context.left_out[-1]
        )
        (recap,) = (block for block in context.blocks if block.kind == "recap")
        assert {int(marker[2:-1]) // 1000 for marker in markers(recap.text)} == {0, 1, 2}
        assert "3,001 messages" in recap.reason
        assert "quillon" in str(chat.prompt(2000))


def test_a_turn_leaves_a_backlog_to_the_thread_that_is_there_for_it(monkeypatch):
    with open_library(detect_scenes=True) as library:
        chat = arrived(library, 3000)
        monkeypatch.setattr(engine_of(library).database, "watchers", {"a thread"})
        monkeypatch.setattr("hitherto.engine.engine.upkeep_step", None)
        text = chat.context(budget=2000).text
        assert "quillon" in text and "Never write my character's lines." in text


def test_turns_work_a_backlog_off_and_end_with_the_memory_of_a_build(monkeypatch):
    monkeypatch.setattr(backlog, "_BACKLOG", 100)
    with open_library(detect_scenes=True) as library, open_library(detect_scenes=True) as other:
        chat, built = arrived(library, 600), arrived(other, 600)
        built.build()
        contexts = [chat.context() for _ in range(4)]
        assert contexts[0].left_out and contexts[-1] == built.context()


@pytest.fixture
def late(monkeypatch):
    """Gives a chat's memory in a prompt for which the search never gets ready."""
    released, query_to_embed = threading.Event(), recall.query_to_embed
    monkeypatch.setattr(recall, "query_to_embed", lambda *query: released.wait() and query_to_embed(*query))
    yield lambda chat, speaker=None: in_time(
        engine_of(chat),
        chat.id,
        END,
        speaker,
        0,
        lambda opened: plan_prompt(opened, PromptRequest(1500, speaker)),
    )
    released.set()


def test_a_late_turn_gets_pins_instructions_the_recap_and_the_window(tmp_path, late):
    with open_library(tmp_path / "l.db", detect_scenes=True) as library:
        chat = arrived(library, 400)
        chat.pin(chat.messages()[101].id)
        plan = late(chat)
    kinds = {block.kind: block.text for block in plan.memory.blocks}
    assert "mk101x" in kinds["pin"] and "Never write" in plan.memory.text and "mk" in kinds["recap"]
    assert "passages" not in kinds and plan.window[-1].text == "Which word opens the vault?"
    assert plan.memory.left_out == ("Facts and passages were not ready in time.",)


def test_a_late_turn_gets_the_models_recaps_and_nothing_that_is_gone(tmp_path, model, late, no_upkeep):
    with open_library(tmp_path / "l.db", model) as library:
        ids = play(chat := library.create_chat("Lamp", character="Mara", user="Ada"), 160, scene=10)
        chat.build()
        told = markers(chat.recap(400).text) & {f"mk{number}x" for number in range(60)}
        no_upkeep()
        for marker in told:
            chat.edit(ids[int(marker[2:-1])], "It rains.")
        memory = late(chat).memory
        assert told and markers(memory.text).isdisjoint(told)
        assert "written" in {line.kind for block in memory.blocks for line in block.lines}
        library.configure(strip_patterns=[r"mk\d+x"])
        assert not markers(
            " ".join(x.text for b in late(chat).memory.blocks for x in b.lines if x.kind == "quote")
        )


@pytest.fixture
def no_upkeep(monkeypatch):
    def stop():
        monkeypatch.setattr(upkeep, "_SPANS_IN_A_BATCH", 0)
        monkeypatch.setattr(upkeep, "_new_chapters", lambda _: [])

    return stop


def test_a_secret_holds_while_its_scene_awaits_upkeep(tmp_path, late, no_upkeep):
    with open_library(tmp_path / "l.db", labelling) as library:
        library.groups.add("The crew", members=["Mara", "Will"])
        chat = library.create_chat("Barge", character="The crew", user="Ada")
        filler = [f"Gull {number} cries." for number in range(40)]
        first = play_scene(chat, f"{OPEN} (open)", *filler, f"{SECRET} (only Ada, Will)", *filler)
        chat.pin(chat.messages()[41].id)
        no_upkeep()
        chat.edit(first.id, "It rains.")
        assert "doubloons" in str(late(chat, "Will").prompt())
        assert "doubloons" not in str(late(chat, "Mara").prompt())


def test_instructions_and_notes_hold_in_scenes_that_await_upkeep(tmp_path, late, no_upkeep):
    with open_library(tmp_path / "l.db") as library:
        chat = library.create_chat("Lamp", character="Mara", user="Ada")
        chat.append("user", INSTRUCTION)
        ids = play(chat, 400, scene=10)
        chat.message_recap(ids[45]).edit("The lamp is a heliotrope.")
        chat.append("user", "Is the lamp a heliotrope?")
        chat.build()
        no_upkeep()
        library.configure(strip_patterns=["burns"])
        memory = late(chat).memory.text
        assert "Never write" in memory and "is a heliotrope" in memory and "burns" not in memory


@pytest.mark.parametrize(
    "text",
    [
        *(
            "((be brief))",
            "（（简短））",
            "[OOC: be brief]",
            "O.O.C: be brief",
            "(Out-of-character: be brief)",
        ),
        *("(out of story: be brief)", "[A/N: be brief]", "(HRP: plus court)", "[Note to AI: be brief]"),
        *("{meta: be brief}", "// be brief", "[System note: be brief]"),
    ],
)
def test_skimming_passes_over_no_kind_of_aside(text):
    assert split_message(text, "person").asides and may_have_an_aside(text)
