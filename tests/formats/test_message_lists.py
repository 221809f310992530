import json
from datetime import UTC, datetime

import pytest
from support.chat_files import jsonl

from hitherto.errors import InvalidValueError
from hitherto.timeline.wire import from_wire, to_wire

PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}
CALL = {"id": "c1", "type": "function", "function": {"name": "tide", "arguments": "{}"}}
ITEMS = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [{"type": "text", "text": "When is high tide here?"}, PICTURE]},
    {"role": "assistant", "content": None, "tool_calls": [CALL]},
    {"role": "tool", "content": "14:07", "tool_call_id": "c1"},
]


@pytest.mark.parametrize("text", [json.dumps(ITEMS), json.dumps({"messages": ITEMS}), jsonl(*ITEMS)])
def test_a_list_is_read_in_each_layout_and_gives_the_same_dicts_back(read, text):
    assert [to_wire(message) for message in read(text).messages] == ITEMS


def test_names_reasoning_and_unknown_fields_are_kept_but_not_sent():
    sound = {"type": "input_audio", "input_audio": {"data": "AA=="}}
    item = {"role": "developer", "name": "Ada", "content": ["Hi.", sound], "reasoning_content": "Hm.", "x": 1}
    message = from_wire(item | {"sent_at": "2024-03-05T15:00+01:00"})
    assert (message.name, message.swipe.reasoning) == ("Ada", "Hm.")
    assert message.sent_at == datetime(2024, 3, 5, 14, tzinfo=UTC)
    assert message.swipe.foreign == {"openai": {"role": "developer", "x": 1, "content": [sound]}}
    assert to_wire(message) == {"role": "system", "content": "Hi."}


@pytest.mark.parametrize(
    ("item", "cause"),
    [
        ("Hi", "must be a dict"),
        ({"role": "wizard", "content": "Hi"}, "wizard"),
        ({"role": "user", "text": "Hi"}, "no content"),
        ({"role": "user", "content": 5}, "content must be text"),
        ({"role": "user", "content": "", "tool_calls": "x"}, "tool_calls"),
        ({"role": "user", "content": "", "sent_at": "soon"}, "sent_at"),
        ({"role": "user", "content": "", "x": {1, 2}}, "not a JSON value"),
    ],
)
def test_a_bad_dict_is_refused_with_its_cause(item, cause):
    with pytest.raises(InvalidValueError, match=cause):
        from_wire(item)


def test_a_bad_item_in_a_file_is_named_and_the_rest_is_read(read):
    chat = read(json.dumps([ITEMS[0], {"role": "wizard", "content": "Hi"}, ITEMS[1]]))
    assert len(chat.messages) == 2
    assert chat.warnings[0].startswith("Item 2 was skipped. A message's role")
