from hypothesis import given, settings
from hypothesis import strategies as st

from hitherto.memory.condense import condense
from hitherto.memory.recaps import Line


def words(text):
    return len(text.split())


def condensed(groups, budget):
    lines = [[line if isinstance(line, Line) else Line(line) for line in group] for group in groups]
    return [[line.text for line in group] for group in condense(lines, budget, words)]


def test_everything_stays_when_it_fits():
    groups = [["Mara hid the key.", "Mara hid the key again."], [], ["Tavi left."]]
    assert condensed(groups, 14) == groups


def test_the_weightier_line_is_kept():
    group = [Line("The ferry sank at noon.", weight=2), Line("The kettle boiled at dusk.")]
    assert condensed([group], 6) == [["The ferry sank at noon."]]


def test_a_note_goes_before_any_other_line():
    group = [
        Line("Mara fears the cellar.", kind="note", weight=0.1),
        Line("Mara burns the cellar.", weight=9),
    ]
    assert condensed([group], 6) == [["Mara fears the cellar."]]


def test_of_two_lines_on_one_matter_the_later_is_kept():
    earlier = [Line("The door code is 4471.", weight=3), "A storm closed the harbour."]
    later = ["The door code is 9026.", "Wolves took three lambs away."]
    kept = condensed([earlier, later], 18)
    assert kept == [["A storm closed the harbour."], later]


def test_a_group_s_only_line_brings_its_correction_along():
    later = [
        Line("The door code is 9026.", weight=0.1),
        "Wolves took three lambs away.",
        "A storm shut the port.",
    ]
    assert "The door code is 9026." in condensed([["The door code is 4471."], later], 18)[1]


def test_a_name_not_yet_told_beats_one_that_is():
    group = ["We rowed with Brom.", "We dined with Brom.", "We argued with Isolde.", "We sang with Isolde."]
    assert sorted(text.split()[-1] for text in condensed([group], 10)[0]) == ["Brom.", "Isolde."]


def test_a_quoted_question_and_its_answer_stay_or_go_together():
    group = [Line(text, kind="quote", weight=2) for text in ("Ada: Who sank the ferry?", "Mara: Brom.")]
    group.append(Line("Ada: Rain came.", kind="quote"))
    assert condensed([group], 10) == [["Ada: Who sank the ferry?", "Mara: Brom."]]
    assert condensed([group], 8) == [["Ada: Rain came."]]


def test_the_latest_groups_are_served_when_not_all_can_be():
    assert condensed([["Wolves came."], ["Snow fell."], ["Ships left."]], 6) == [
        [],
        ["Snow fell."],
        ["Ships left."],
    ]


texts = st.lists(st.sampled_from(["Mara", "key", "sold", "the", "ferry", "Tavi", "鍵"]), max_size=9).map(
    " ".join
)
lines = st.builds(Line, texts, kind=st.sampled_from(["quote", "note"]), weight=st.floats(0, 5))


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.lists(lines, max_size=5), max_size=5), st.integers(-1, 60))
def test_the_choice_is_in_order_within_budget_and_leaves_no_group_out_needlessly(groups, budget):
    chosen = condense(groups, budget, words)
    assert sum(words(line.text) + 1 for group in chosen for line in group) <= max(budget, 0)
    for kept, group in zip(chosen, groups, strict=True):
        remaining = iter(group)
        assert all(any(line is other for other in remaining) for line in kept)
    if sum(min(words(line.text) + 1 for line in group) for group in groups if group) <= budget:
        assert list(map(bool, chosen)) == list(map(bool, groups))
