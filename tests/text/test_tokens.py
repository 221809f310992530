import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hitherto.text.tokens import estimate_tokens

SAMPLES = json.loads(Path(__file__).with_name("token_samples.json").read_text(encoding="utf-8"))["samples"]
PROSE = [sample for sample in SAMPLES if sample["name"] in ("english prose", "english role-play")]

texts = st.text(st.one_of(st.characters(), st.sampled_from("aZ7 .\n")))
seeded = settings(derandomize=True, database=None, deadline=None)


def true_count(sample):
    return max(sample["cl100k_base"], sample["o200k_base"])


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda sample: sample["name"])
def test_the_estimate_covers_both_tokenizers_without_doubling_the_count(sample):
    assert true_count(sample) <= estimate_tokens(sample["text"]) < 2 * true_count(sample)


@pytest.mark.parametrize("sample", PROSE, ids=lambda sample: sample["name"])
def test_little_is_wasted_on_english_prose(sample):
    assert estimate_tokens(sample["text"]) <= 1.25 * true_count(sample)


def test_only_empty_text_is_free():
    assert estimate_tokens("") == 0
    assert all(estimate_tokens(chr(point) * 80) >= 10 for point in range(0, 0x110000, 97))


def test_a_script_that_was_not_measured_costs_a_token_a_byte():
    cherokee = "ᏣᎳᎩ"
    assert estimate_tokens(cherokee) == len(cherokee.encode())


def test_half_of_a_surrogate_pair_is_counted():
    assert estimate_tokens("cut \ud83d") > estimate_tokens("cut ")


@seeded
@given(texts, texts)
def test_adding_text_never_lowers_the_estimate(first, second):
    assert estimate_tokens(first + second) >= max(estimate_tokens(first), estimate_tokens(second))


@seeded
@given(st.lists(texts, min_size=1, max_size=6))
def test_joined_lines_cost_at_most_their_sum_and_one_for_each_join(lines):
    assert estimate_tokens("\n".join(lines)) <= sum(map(estimate_tokens, lines)) + len(lines) - 1
