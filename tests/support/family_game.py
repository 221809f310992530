"""Random play in a family of chats, checked after every step against a plain model of each path.

Every wording carries a marker of its own, such as mk17x, and every note one such as nt4x. A marker
that is not on a chat's path must be nowhere in what that chat gives out, or sends to its model.
The model also writes a fact with cues for each message, and says that a person's later errand ends the earlier.
"""

import json
import os
import random
import re
import zlib
from collections import Counter, defaultdict
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from itertools import count
from unittest import mock

import numpy as np
from support.model_server import kind_of, rows_of, stand_in

import hitherto
from hitherto.engine import embedding
from hitherto.jobs import runner
from hitherto.store.facts import load_replacements
from hitherto.text.tokens import estimate_tokens

MARKER = re.compile(r"(?:mk|nt)\d+x", re.IGNORECASE)
SETTINGS = {"scene_min_messages": 2, "scene_max_messages": 4, "scene_margin": 1, "retry_seconds": 0}
MOST_CHATS = 4

_PEOPLE = ("Brannock", "Isolde", "Tamsin", "Osric")
_DEEDS = ("hides the key in", "finds a map of", "owes a debt at", "sails for", "is expected at")
_CUES = dict(zip(_DEEDS, ("padlock", "compass", "creditor", "voyage", "appointment"), strict=True))
_ERRAND = re.compile(rf"({'|'.join(_PEOPLE)}) ({'|'.join(_DEEDS)}) (Mk\d+x)")


class LeakError(AssertionError):
    pass


class Spelling:
    """An embedder that goes by runs of three letters, so that it finds a misspelt cue."""

    def embed(self, texts):
        vectors = np.zeros((len(texts), 128), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            for at in range(len(text)):
                vector[zlib.crc32(text[at : at + 3].lower().encode()) % len(vector)] += 1
        return vectors


@contextmanager
def embedding_by_spelling():
    """In place of the default model. It embeds when a chat is built, never in a thread, so a game repeats."""
    with ExitStack() as patches:
        patches.enter_context(mock.patch.dict(os.environ, HITHERTO_EMBEDDINGS="on"))
        patches.enter_context(mock.patch.object(embedding, "local_embedder", lambda *_, **__: Spelling()))
        patches.enter_context(mock.patch.object(embedding._backlog, "add", lambda _: None))
        yield


@dataclass
class Turn:
    id: int
    role: str
    swipes: list
    selected: int = 0
    hidden: bool = False
    forgotten: bool = False
    earlier: list = field(default_factory=list)

    @property
    def text(self):
        return self.swipes[self.selected]


@dataclass
class Timeline:
    id: str
    turns: list = field(default_factory=list)
    notes: set = field(default_factory=set)
    replaced: frozenset = frozenset()
    memory: bool = True

    def remembered(self):
        return [turn for turn in self.turns if not turn.forgotten]

    def allowed(self):
        return self.notes | markers(" ".join(turn.text for turn in self.remembered()))


def markers(text):
    return {marker.lower() for marker in MARKER.findall(text)}


class Game:
    """With a model, jobs are claimed and answered at one step and applied at a later one."""

    embeds = True

    def __init__(self, seed, file, *, with_model):
        self.random, self.looks_back = random.Random(seed), random.Random(seed)
        self.file, self.with_model = file, with_model
        self.numbers = count(1)
        self.late = []
        self.tally = Counter()
        self.ended_by = defaultdict(set)
        """By a marker, those whose facts the model has said to end its fact."""
        self.id_of_key = {}
        self._open()
        self.library.configure(**SETTINGS, message_recaps=self.random.choice(("with_scene", "each")))
        self.timelines = [Timeline(self.library.create_chat("Game", character="Mara", user="Ada").id)]
        self.moves = {
            self.append: 20, self.append_many: 3, self.swipe: 6, self.select_swipe: 5, self.delete_swipe: 1,
            self.edit: 6, self.undo_edit: 2, self.hide: 3, self.forget: 2, self.delete: 4, self.end_scene: 3,
            self.change_break: 3, self.branch: 3, self.switch: 1, self.reopen: 1, self.pin: 1,
            self.change_lore: 3,
        }  # fmt: skip
        if with_model:
            self.moves |= {
                self.start_job: 12,
                self.finish_job: 10,
                self.build: 5,
                self.choose: 3,
                self.note: 2,
            }

    def play(self, steps):
        with embedding_by_spelling() if self.embeds and self.with_model else nullcontext():
            return self._play(steps)

    def _play(self, steps):
        try:
            for _ in range(steps):
                self.timeline = self.random.choice(self.timelines)
                self.chat = self.library.chat(self.timeline.id)
                move = self.random.choices(list(self.moves), list(self.moves.values()))[0]
                if not self.timeline.memory and self.random.random() < 0.2:
                    move = self.switch
                move = move if self.timeline.turns else self.append
                move(self.random.choice(self.timeline.turns) if self.timeline.turns else None)
                self.tally[move.__name__] += 1
                self.check(self.timeline)
            for timeline in self.timelines:
                self.check(timeline)
                if not self.with_model:
                    self.compare_with_a_fresh_build(timeline)
        finally:
            self.library.close()
        return self.tally

    # What people do

    def append(self, _):
        role, text = self.random.choice(("user", "assistant")), self._text()
        self.timeline.turns.append(Turn(self.chat.append(role, text).id, role, [text]))

    def append_many(self, _):
        added = self.chat.extend({"role": "user", "content": self._text()} for _ in range(7))
        self.timeline.turns += [Turn(message.id, "user", [message.text]) for message in added]

    def swipe(self, turn):
        turn.swipes.append(self._text())
        turn.selected = len(turn.swipes) - 1
        self.chat.swipe(turn.id, turn.text)

    def select_swipe(self, _):
        turn = self._turn_where(lambda turn: len(turn.swipes) > 1)
        turn.selected = self.random.randrange(len(turn.swipes))
        self.chat.select_swipe(turn.id, turn.selected)

    def delete_swipe(self, _):
        turn = self._turn_where(lambda turn: len(turn.swipes) > 1)
        if len(turn.swipes) > 1:
            self.chat.delete_swipe(turn.id, turn.selected)
            del turn.swipes[turn.selected]
            turn.selected = min(turn.selected, len(turn.swipes) - 1)

    def edit(self, turn):
        turn.earlier.append(turn.text)
        turn.swipes[turn.selected] = self._text()
        self.chat.edit(turn.id, turn.text)

    def undo_edit(self, _):
        turn = self._turn_where(lambda turn: turn.earlier)
        if turn.earlier:
            turn.swipes[turn.selected] = turn.earlier.pop()
            self.chat.edit(turn.id, turn.text)

    def hide(self, turn):
        turn.hidden = not turn.hidden
        self.chat.hide(turn.id, turn.hidden)

    def forget(self, turn):
        turn.forgotten = not turn.forgotten
        self.chat.forget(turn.id, turn.forgotten)

    def delete(self, turn):
        turn = self.random.choice((turn, self.timeline.turns[-1]))
        self.timeline.turns.remove(turn)
        self.chat.delete(turn.id)

    def end_scene(self, turn):
        self.chat.end_scene(turn.id)

    def change_break(self, _):
        scenes = self.chat.scenes()
        scene = self.random.choice(scenes)
        if scene.closed and self.random.random() < 0.5:
            self.chat.remove_break(scene.last_id)
        elif scene.closed:
            ids = [turn.id for turn in self.timeline.turns]
            to = min(max(ids.index(scene.last_id) + self.random.choice((-2, -1, 1, 2)), 0), len(ids) - 1)
            with suppress(hitherto.InvalidValueError):
                self.chat.move_break(scene.last_id, ids[to])

    def branch(self, turn):
        turn = self.random.choice((turn, self.timeline.turns[-1]))
        turns = deepcopy(self.timeline.turns[: self.timeline.turns.index(turn) + 1])
        turns[-1].selected = self.random.randrange(len(turn.swipes))
        new = self.chat.branch(turn.id, swipe=turns[-1].selected)
        self.timeline = replace(self.timeline, id=new.id, turns=turns, notes=set(self.timeline.notes))
        if len(self.timelines) == MOST_CHATS:
            self.library.delete_chat(self.timelines.pop(self.random.randrange(MOST_CHATS)).id)
        self.timelines.append(self.timeline)

    def switch(self, _):
        self.timeline.memory = self.chat.toggle_memory()

    def reopen(self, _):
        self.library.close()
        self._open()

    def pin(self, turn):
        lines = [line for section in self.chat.recap(300).sections for line in section.lines]
        for pinned in self.chat.pins()[:-1]:
            self.chat.unpin(pinned if isinstance(pinned, hitherto.Line) else pinned.id)
        self.chat.pin(self.random.choice([turn.id, *lines[:: max(len(lines) // 2, 1)]]))

    def note(self, turn):
        note = f"nt{next(self.numbers)}x"
        history = self.random.choice((self.chat.scene_recap(turn.id), self.chat.running_recap(300)))
        if history.text:
            self.timeline.notes.add(note)
            history.edit(f"{history.text}\nRemember {note}.")

    def change_lore(self, _):
        entries, book = self.chat.lore(), self.chat.auto_lorebook
        if not entries:
            return
        entry, other = self.random.choice(entries), self.random.choice(entries)
        note = f"nt{next(self.numbers)}x"
        self.timeline.notes.add(note)
        changes = [
            lambda: book.write(self.random.choice(_PEOPLE), f"Remember {note}."),
            lambda: book.edit(entry.name, pinned=True),
            lambda: book.edit(entry.name, new_name=note),
            lambda: book.merge(entry.name, other.name),
            lambda: book.delete(entry.name),
            *(lambda fact=fact: book.pin_fact(fact) for fact in entry.facts[:1]),
            *(lambda f=f: book.delete_fact(f) for f in entry.facts[-1:] if f.line.kind == "note"),
        ]
        with suppress(hitherto.InvalidValueError):
            self.random.choice(changes)()

    def choose(self, turn):
        history = self.random.choice((self.chat.scene_recap, self.chat.message_recap))(turn.id)
        versions = history.versions()
        with suppress(hitherto.InvalidValueError):
            if versions and self.random.random() < 0.7:
                self.random.choice((history.select, history.delete))(self.random.choice(versions).number)
            elif self.random.random() < 0.8:
                history.regenerate()
            else:
                self.chat.rebuild_from(turn.id)

    def take_back_a_change(self, _):
        """Chance alone would seldom hit the message that ended a fact. Until one has, the story goes on."""
        if not self.timeline.replaced:
            self.append_many(None)
            self.build(None)
            return
        enders = set().union(*(self.ended_by[marker] for marker in self.timeline.replaced))
        turn = self._turn_where(lambda turn: markers(turn.text) & enders)
        self.random.choice((self.edit, self.swipe, self.delete, self.forget))(turn)

    # The queue

    def start_job(self, _):
        job = runner.claim(self.library._engine, self.timeline.id, approved=True)
        if isinstance(job, runner.Claim):
            self.late.append((job, runner.write(job)))
            if self.random.random() < 0.4:  # Chance alone would seldom hit the job's own messages.
                turn = self._turn_where(lambda turn: turn.id == job.task.step.need.last_id)
                self.random.choice((self.edit, self.swipe, self.delete, self.forget, self.branch))(turn)

    def finish_job(self, _):
        if self.late:
            job, outcome = self.late.pop(self.random.randrange(len(self.late)))
            applied = runner.finish(self.library._engine, job, outcome)
            self.tally["late results applied" if applied is True else "late results dropped"] += 1
            self.timeline = next((t for t in self.timelines if t.id == job.chat_id), self.timeline)

    def build(self, _):
        while self.late:
            runner.finish(self.library._engine, *self.late.pop())
        report = self.chat.build()
        assert report.errors or not report.left, report

    def _model(self, messages):
        self.tally["requests"] += 1
        self.requests.append((json.dumps(messages), self.timeline.allowed(), self.timeline.memory))
        answer = {"outdated": list(self._outdated(dict(rows_of(messages, "Older facts"))))}
        if kind_of(messages) != "chapter" or rows_of(messages, "Recap lines"):
            answer |= json.loads(stand_in(messages, echo_hints=True, end=self.random.randrange(7)))
        if kind_of(messages) == "scene":
            answer["facts"] += _errands(messages)
        return json.dumps(answer)

    def _outdated(self, compared):
        for label, text in compared.items():
            old, new = _ERRAND.match(text), _ERRAND.match(compared.get(label[:-1], ""))
            if label[-1].isalpha() and old and new and old[1] == new[1]:
                self.ended_by[old[3].lower()].add(new[3].lower())
                yield label

    # What must hold

    def check(self, timeline):
        chat = self.library.chat(timeline.id)
        for request, allowed, memory_was_on in self.requests:
            assert memory_was_on
            _require_only(allowed, request, "a request to the model")
        self.requests.clear()

        stored = [(m.id, m.text, m.hidden, m.forgotten) for m in chat.messages()]
        assert stored == [(turn.id, turn.text, turn.hidden, turn.forgotten) for turn in timeline.turns]

        query = f"{self.random.choice(_PEOPLE)} {self.random.choice(_DEEDS)}"
        window = timeline.turns[self.random.randint(0, 2 * len(timeline.turns)) :]
        context = chat.context(
            query, self.random.choice((400, 800)), window_start=window[0].id if window else None
        )
        prompt = chat.prompt(self.random.choice((700, 1200)))
        allowed = timeline.allowed()
        _require_only(allowed, context.text, "the context")
        _require_only(allowed, json.dumps(prompt), "the prompt")
        _require_only(allowed, repr([(e.name, e.aliases, e.text) for e in chat.lore()]), "the lore")
        _require_only(allowed, repr([hit.text for hit in chat.recall(query, limit=30)]), "recall")
        _require_only(allowed, repr([scene.dropped for scene in chat.scenes()]), "the dropped lines")
        if self.with_model:
            self._check_facts(chat, timeline)
            self._check_what_is_stored_of_facts(chat, timeline)
        if timeline.memory:
            self._require_no_gap(chat, timeline, window, context, prompt)
        else:
            assert not context.blocks
        if timeline.turns and self.looks_back.random() < 0.4:
            self._check_an_earlier_prompt(chat, timeline)

    def _check_facts(self, chat, timeline):
        cue, standing = self.looks_back.choice(list(_CUES.values())), chat.facts()
        found = {
            "facts": standing,
            "facts by cue": chat.facts(cue),
            "facts by meaning": chat.facts(f"x{cue}"),
        }
        for where, facts in found.items():
            _require_only(timeline.allowed(), repr([(fact, fact.cues) for fact in facts]), f"the {where}")
            assert {fact.text for fact in facts} <= {fact.text for fact in standing}, where
            self.tally[where] += len(facts)

        def of_errands(facts):
            return markers(" ".join(fact.text for fact in facts if fact.cues))

        replaced = of_errands(fact for entry in chat.lore() for fact in entry.history) - of_errands(standing)
        for marker in replaced:
            if self._all_that_end(marker).isdisjoint(timeline.allowed()):
                raise LeakError(f"The fact of {marker} is replaced by nothing that is on the path.")
        self.tally["facts that stood again"] += len(timeline.replaced & of_errands(standing))
        timeline.replaced = frozenset(replaced)

    def _all_that_end(self, marker):
        found, waiting = set(), [marker]
        while waiting:
            waiting += (more := self.ended_by[waiting.pop()] - found)
            found |= more
        return found

    def _check_what_is_stored_of_facts(self, chat, timeline):
        self.id_of_key |= {message.key: message.id for message in chat.messages()}
        with self.library._engine.reading(timeline.id) as stored:
            pairs = load_replacements(stored.documents).pairs
            unowned = "SELECT artifact FROM fact_vectors WHERE artifact NOT IN (SELECT artifact FROM links)"
            if stored.connection.exec_driver_sql(unowned).all():
                raise LeakError("Vectors have outlived their facts.")
        cited = {self.id_of_key[key] for pair in pairs for trace in pair for key in trace.basis}
        if gone := cited - {turn.id for turn in timeline.turns}:
            raise LeakError(f"What replaces what is still stored for the messages {gone}.")

    def _check_an_earlier_prompt(self, chat, timeline):
        index = max(len(timeline.turns) - 1 - int(self.looks_back.expovariate(0.2)), 0)
        earlier = replace(timeline, turns=timeline.turns[:index])
        changes = self._changes(timeline)
        prompt = chat.prompt(budget := self.looks_back.choice((500, 1200)), before=timeline.turns[index].id)
        assert self._changes(timeline) == changes, "it wrote to the chat"
        _require_only(earlier.allowed(), json.dumps(prompt), "an earlier prompt")
        if timeline.memory and not _is_full_of_pins(prompt, budget * chat.settings.memory_share):
            _require_window_or_recap(earlier, prompt)

    def _changes(self, timeline):
        """Any write to a chat raises this count."""
        with self.library._engine.reading(timeline.id) as chat:
            return chat.row.changes

    def _require_no_gap(self, chat, timeline, window, context, prompt):
        remembered = timeline.remembered()
        # A hidden message that a window would have had is never quoted, so it may have no recap.
        outside = [turn for turn in remembered if not (turn in window or (window and turn.hidden))]
        reasons = " ".join(block.reason for block in context.blocks if block.kind == "recap")
        assert sum(map(int, re.findall(r"covers (\d+)", reasons))) >= len(outside)

        _require_window_or_recap(timeline, prompt)

        ids = [turn.id for turn in timeline.turns]
        sections = chat.recap(200).sections
        covered = {id_ for s in sections for id_ in ids[ids.index(s.first_id) : ids.index(s.last_id) + 1]}
        assert covered >= {turn.id for turn in remembered}

    def compare_with_a_fresh_build(self, timeline):
        scenes = self.library.chat(timeline.id).scenes()
        with hitherto.open() as library:
            library.configure(detect_scenes=False)
            fresh = library.create_chat("Fresh", character="Mara", user="Ada")
            ends = {scene.last_id for scene in scenes if scene.closed}
            for turn in timeline.turns:
                message = fresh.forget(fresh.append(turn.role, turn.text).id, turn.forgotten)
                if turn.id in ends:
                    fresh.end_scene(message.id)
            assert [(s.title, s.recap) for s in scenes] == [(s.title, s.recap) for s in fresh.scenes()]

    def _open(self):
        self.requests = getattr(self, "requests", [])
        self.library = hitherto.open(self.file, model=self._model if self.with_model else None)

    def _text(self):
        who, deed = self.random.choice(_PEOPLE), self.random.choice(_DEEDS)
        return f"Today {who} {deed} Mk{next(self.numbers)}x, as promised."

    def _turn_where(self, test):
        return self.random.choice([turn for turn in self.timeline.turns if test(turn)] or self.timeline.turns)


def _errands(messages):
    """Carelessly, each has among its cues and its knowers the markers of other messages and of the hints."""
    others = sorted(markers(json.dumps(messages)))
    return [
        f"{number}|{found[1]}|errand|{found[0]}.|{_CUES[found[2]]} {' '.join(others)}|changed"
        + f"; only {others[-1]}" * (number == 2)
        for number, _, text in rows_of(messages, "Messages")
        if (found := _ERRAND.search(text))
    ]


def _is_full_of_pins(prompt, share):
    """They go first, and in the smallest prompt they can leave no room for a recap."""
    standing = "".join(item["content"] for item in prompt if item["role"] == "system")
    return "[The story so far]" not in standing and estimate_tokens(standing) > 0.8 * share


def _require_window_or_recap(timeline, prompt):
    sent = "\n".join(item["content"] for item in prompt)
    has_recap = "[The story so far]" in sent
    assert has_recap or all(turn.text in sent for turn in timeline.remembered() if not turn.hidden)


def _require_only(allowed, text, where):
    if leaked := markers(text) - allowed:
        raise LeakError(f"{sorted(leaked)} in {where}: {text}")
