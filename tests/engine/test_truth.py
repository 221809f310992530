"""Promises 1 and 2 under random play. benchmarks/truth.py plays the same game for much longer."""

from collections import Counter

import pytest
from support.correction_game import CorrectionGame
from support.family_game import Game, LeakError
from support.secret_game import SecretGame

from hitherto.engine import called_up
from hitherto.engine.transaction import ChatTransaction
from hitherto.facts.listener import Listener
from hitherto.facts.replacements import Replacements, Trace
from hitherto.facts.secrets import Secrets
from hitherto.facts.strikes import Strikes
from hitherto.memory import validity
from hitherto.memory.citations import Evidence

STEPS = 150


@pytest.mark.slow
def test_nothing_off_the_path_gets_out_with_a_careless_model_whose_results_come_late(tmp_path):
    games = (Game(seed, tmp_path / f"{seed}.db", with_model=True) for seed in range(2))
    tally = sum((game.play(STEPS) for game in games), Counter())
    assert tally["requests"] > 20
    assert tally["late results applied"] > 2
    assert tally["late results dropped"] > 0


@pytest.mark.slow
def test_built_in_recaps_stay_true_and_equal_a_fresh_build(location):
    assert Game(0, location, with_model=False).play(STEPS // 2)["edit"] > 0


@pytest.mark.parametrize(
    ("owner", "name", "broken"),
    [
        (validity, "holds", lambda line, keys: True),
        (ChatTransaction, "replace", lambda chat, old, new: chat.path.replace(old, new) or new),
        (ChatTransaction, "ending_at", lambda chat, position: chat),
    ],
    ids=["every line holds", "a change does not tell its scene", "an earlier prompt sees the end"],
)
@pytest.mark.slow
def test_the_game_catches_a_broken_rule(tmp_path, monkeypatch, owner, name, broken):
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(LeakError):
        Game(0, tmp_path / "game.db", with_model=True).play(4 * STEPS)


def play_for_facts(location, steps):
    """Memory is built often, so that there are facts to replace and changes to take back."""
    game = Game(0, location, with_model=True)
    game.moves |= {game.take_back_a_change: 70, game.build: 10, game.branch: 8}
    return game.play(steps)


@pytest.mark.slow
def test_facts_their_cues_and_their_vectors_follow_the_path_and_a_replaced_one_stands_again(location):
    tally = play_for_facts(location, 30)
    assert min(tally[what] for what in ("facts by cue", "facts by meaning", "facts that stood again")) > 2


def found_once_found_always(trace, citing, among=Trace.among):
    known = found_once_found_always.known
    known[trace] = among(trace, citing) or known.get(trace)
    return known[trace]


@pytest.mark.parametrize(
    ("owner", "name", "broken", "complaint"),
    [
        (Trace, "among", found_once_found_always, "replaced by nothing"),
        (Replacements, "without", lambda replacements, is_gone: replacements, "still stored"),
        (Evidence, "is_from_elsewhere", lambda *_: False, "in the facts"),
    ],
    ids=["a replacement outlives its message", "pairs are never erased", "any cue is kept"],
)
@pytest.mark.slow
def test_the_game_catches_a_broken_rule_of_facts(tmp_path, monkeypatch, owner, name, broken, complaint):
    found_once_found_always.known = {}
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(LeakError, match=complaint):
        play_for_facts(tmp_path / "game.db", STEPS)


@pytest.mark.slow
@pytest.mark.parametrize("with_model", [True, False])
def test_nothing_struck_gets_out_and_a_note_that_bears_on_the_turn_is_sent_or_named(tmp_path, with_model):
    tally = CorrectionGame(0, tmp_path / "game.db", with_model=with_model).play(STEPS // 2)
    assert sum(count for what, count in tally.items() if what.startswith("struck in")) > 3
    assert min(tally["notes sent"], tally["notes named"]) > 0


@pytest.mark.slow
def test_an_outdated_fact_is_not_found_while_a_quote_stands_in_for_the_newer(tmp_path):
    assert Game(100, tmp_path / "game.db", with_model=True).play(125)["facts by cue"] > 0


@pytest.mark.slow
def test_a_note_is_not_lost_when_the_recap_gets_the_unused_room(tmp_path):
    assert CorrectionGame(6, tmp_path / "game.db", with_model=True).play(40)["notes sent"] > 0


@pytest.mark.parametrize(
    ("owner", "name", "broken", "complaint"),
    [
        (Strikes, "_tells", lambda *_: False, "is struck"),
        (Strikes, "blanked", lambda _, said, *__, **___: said, "is struck"),
        (called_up, "notes_for", lambda *_: [], "neither sent nor named"),
    ],
    ids=["a strike goes by its wording", "passages are not struck", "notes are left to the recap"],
)
@pytest.mark.slow
def test_the_game_catches_a_broken_rule_of_corrections(tmp_path, monkeypatch, owner, name, broken, complaint):
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(LeakError, match=complaint):
        CorrectionGame(0, tmp_path / "game.db", with_model=True).play(STEPS)


@pytest.mark.slow
@pytest.mark.parametrize("with_model", [True, False])
def test_no_member_gets_what_is_kept_from_them(tmp_path, with_model):
    tally = SecretGame(0, tmp_path / "game.db", with_model=with_model).play(STEPS // 2)
    assert min(tally[what] for what in ("whispers withheld", "secrets withheld", "whispers heard")) > 0


@pytest.mark.parametrize(
    ("owner", "name", "broken", "complaint"),
    [
        (Listener, "as_heard", lambda _, message: message, "in the prompt"),
        (Listener, "as_read", lambda _, part: part, "yet in"),
        (Listener, "may_quote", lambda *_: True, "yet in"),
        (Listener, "knows", lambda *_: True, "yet in"),
        (Secrets, "read_on", lambda *_: None, "kept from them"),
    ],
    ids=[
        "the window has all",
        "the recap has all",
        "any passage is quoted",
        "any fact is sent",
        "no label counts",
    ],
)
@pytest.mark.slow
def test_the_game_catches_a_broken_rule_of_secrets(tmp_path, monkeypatch, owner, name, broken, complaint):
    monkeypatch.setattr(owner, name, broken)
    with pytest.raises(LeakError, match=complaint):
        SecretGame(0, tmp_path / "game.db", with_model=True).play(STEPS)


@pytest.mark.slow
def test_a_recap_whose_marks_of_change_outweigh_it_is_shortened_and_not_dropped(tmp_path):
    assert Game(725, tmp_path / "game.db", with_model=True).play(125)["facts by cue"] > 0
