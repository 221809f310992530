import json
import random
from itertools import cycle

import pytest
from support.model_server import stand_in
from support.turns import add_turns, blocks_of, tool_call

import hitherto

SCRIPTS = {
    "latin": "Mara hid the brass key under the mill before Tobin sold the barge",
    "cyrillic": "Мара спрятала медный ключ под мельницей пока Тобин продавал баржу",
    "han": "玛拉 把 黄铜钥匙 藏在 磨坊 下面 托宾 卖掉了 驳船 。",
    "arabic": "خبأت مارا المفتاح النحاسي تحت الطاحونة قبل أن يبيع توبين المركب",
    "emoji": "🗝️ 🧑‍🌾 Mara 🛶 sold 🌊🌊 𝕿𝖔𝖇𝖎𝖓 12345 ＡＢＣ",
}
COUNTERS = {
    "bytes": lambda text: len(text.encode()),
    "words": lambda text: len(text.split()),
    "dearer when joined": lambda text: len(text) // 3 + text.count("\n") ** 2,
    "cheaper when joined": lambda text: int(len(text) ** 0.8) + 3,
}


def write_chat(library, words, chance):
    chat = library.create_chat(character="Mara", user="Ada")
    messages = chat.extend(
        {
            "role": chance.choice(["user", "assistant"]),
            "name": chance.choice(["Mara", "Tobin of the Long Barge"]),
            "content": " ".join(chance.choices(words, k=chance.choice([3, 8, 15, 60]))) + ".",
        }
        for _ in range(36)
    )
    for message in chance.sample(messages, 4):
        chat.end_scene(message.id)
    if chance.random() < 0.5:
        chat.build()
    chat.hide(chance.choice(messages[-6:-1]).id)
    for message in chance.sample(messages, chance.choice([0, 2])):
        chat.pin(message.id)
    return chat, messages


@pytest.mark.parametrize(("script", "counter"), list(zip([*SCRIPTS, *SCRIPTS], cycle(COUNTERS))))
def test_no_context_recap_or_prompt_is_above_its_budget(script, counter):
    chance, count = random.Random(f"{script} {counter}"), COUNTERS[counter]
    with hitherto.open(None, model=stand_in, count_tokens=count) as library:
        library.configure(memory_share=chance.uniform(0.05, 0.9))
        words = SCRIPTS[script].split()
        chat, messages = write_chat(library, words, chance)
        for budget in (chance.randrange(10), *(int(2 ** chance.uniform(4, 11)) for _ in range(2))):
            query, start = chance.choice([None, words[2]]), chance.choice([None, messages[25].id])
            context, recap = chat.context(query, budget, window_start=start), chat.recap(budget)
            assert context.tokens == (count(context.text) if context.text else 0) <= budget
            assert recap.tokens == (count(recap.text) if recap.text else 0) <= budget
            prompt = chat.prompt(budget + 100, system="Be brief.")
            assert sum(count(item["content"]) + 4 for item in prompt) <= budget + 100
        assert blocks_of(chat.context(budget=4000), "recap")


def test_a_recap_that_does_not_fit_is_reported(chat):
    add_turns(chat, 10)
    context = chat.context(budget=3)
    assert context.text == ""
    assert any("recap" in sentence for sentence in context.left_out)


def test_a_recap_is_given_whenever_the_budget_can_hold_a_line_of_it(chat):
    add_turns(chat, 10)
    shortest = min(budget for budget in range(10, 60) if chat.recap(budget).text)
    assert blocks_of(chat.context(budget=shortest + 10), "recap")


def test_a_large_pin_leaves_the_recap_the_rest_of_the_budget(chat):
    chat.pin(chat.append("user", "Never forget the law of the salt road. " * 20).id)
    add_turns(chat, 10)
    (pin,) = blocks_of(chat.context(budget=2000), "pin")
    assert blocks_of(chat.context(budget=pin.tokens + 120), "recap")


def test_a_tool_calls_arguments_count(chat):
    for number in range(10):
        call = tool_call(f"c{number}") | {
            "function": {"name": "note", "arguments": json.dumps("word " * 200)}
        }
        chat.append("assistant", "", tool_calls=[call])
        chat.append("tool", "ok", tool_call_id=f"c{number}")
    assert 1 <= sum("tool_calls" in item for item in chat.prompt(1000)) <= 4


@pytest.mark.parametrize("wrong", [-1, 1.5, "100", None, True])
def test_a_budget_is_a_whole_number(chat, wrong):
    for ask in (lambda: chat.context(budget=wrong), lambda: chat.prompt(wrong), lambda: chat.recap(wrong)):
        with pytest.raises(hitherto.InvalidValueError, match="whole number"):
            ask()


def test_a_prompt_too_small_for_its_instructions_or_the_newest_message_says_so(chat):
    add_turns(chat, 2)
    with pytest.raises(hitherto.InvalidValueError, match="instructions"):
        chat.prompt(20, system="Be brief. " * 50)
    with pytest.raises(hitherto.InvalidValueError, match="newest message"):
        chat.prompt(3)


def test_a_small_prompt_keeps_no_room_empty_for_all_that_a_turn_might_call_up():
    """With nothing to call up, it is short only by half of memory's share and half a step."""
    said = "The barge went on past the reeds, and nobody on it spoke of the salt. " * 4
    with hitherto.open(None, model=stand_in, count_tokens=lambda text: len(text) // 4) as library:
        chat = library.create_chat(character="Mara", user="Ada")
        turn = [{"role": "assistant", "content": said}, {"role": "user", "content": "Hm."}]
        chat.extend(turn * 200)
        chat.build()
        sizes = []
        for _ in range(8):
            chat.extend(turn * 5)
            sizes.append(sum(len(item["content"]) // 4 + 4 for item in chat.prompt(14_000)))
    assert sum(sizes) / len(sizes) > 14_000 * 0.65
