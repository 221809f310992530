"""Gives a long chat the memory that a large model would have written, in minutes and not in days.

The amounts are those of the recorded stories. Facts are sentences of their messages, with the scene's words as cues.
"""

import random
import re
from datetime import UTC, datetime
from functools import cache
from unittest.mock import patch

import numpy as np
from long_chats import paragraphs

from hitherto.engine import embedding
from hitherto.engine.handles import engine_of
from hitherto.engine.recall import make_index
from hitherto.facts.replacements import Replacements, Trace
from hitherto.llm.local_embeddings import LocalEmbedder, local_embedder
from hitherto.memory.recaps import Artifact, Draft, Fact, cite, derive
from hitherto.memory.scenes import chapter_inputs
from hitherto.memory.spans import SCENE, Span
from hitherto.store.facts import save_replacements
from hitherto.timeline.messages import Provenance

FACTS_OF_A_MESSAGE, FACTS_FOR_A_CHANGE = 4, 15
SCENE_LENGTH, LINES, CUES = 16, 8, 6
_SENTENCE = re.compile(r"[A-Z][^.!?\n\"*]{45,110}|[\u4e00-\u9fff]{8,30}")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]{2,}")
_WORD = re.compile(r"[a-z]{5,}|[\u4e00-\u9fff]{2}")


def write_memory(library, chat_id):
    engine, rng = engine_of(library), random.Random(0)
    provenance = Provenance("model", datetime.now(UTC), "stand-in")
    with engine.writing(chat_id) as chat:
        after, pairs, earlier = 0, [], []
        while len(messages := chat.path.between(after, limit=2 * SCENE_LENGTH)) == 2 * SCENE_LENGTH:
            sources, start = chat.sources(messages[:SCENE_LENGTH]), after
            after = messages[SCENE_LENGTH - 1].position
            draft = _scene(sources, rng)
            chat.spans.add(Span(SCENE, after))
            artifact = Artifact(draft, tuple(s.key for s in sources), provenance)
            chat.links.add(SCENE, after, artifact, after=start)
            if earlier:
                changes = draft.facts[::FACTS_FOR_A_CHANGE]
                pairs += [(Trace.of(new), Trace.of(rng.choice(earlier))) for new in changes]
            earlier += draft.facts[1::FACTS_FOR_A_CHANGE]
        save_replacements(chat.documents, Replacements(tuple(pairs)))
    level = SCENE
    while True:
        with engine.writing_up_to_date(chat_id) as chat:
            if (level := level + 1) > chat.spans.top_level():
                break
            for end in chat.spans.ends(level):
                start = chat.spans.end_before(level, end)
                parts = [part.recap for part in chat.spans.parts(level - 1, start, end)]
                lines = tuple(derive(x.text, [x]) for part in parts for x in rng.sample(part.draft.lines, 2))
                draft = Draft(parts[0].draft.title, lines)
                chat.links.add(level, end, Artifact(draft, chapter_inputs(parts), provenance), after=start)
                chat.touch(end, level)
    make_index(engine, chat_id)


def _scene(sources, rng):
    words = _WORD.findall(" ".join(source.text for source in sources))
    facts = []
    for source in sources:
        sentences = _SENTENCE.findall(source.text) or [source.text[:80]]
        for text in rng.sample(sentences, min(FACTS_OF_A_MESSAGE, len(sentences))):
            name = rng.choice([*_NAME.findall(source.text), source.speaker])
            line, cues = cite(f"{name}: {text}.", [source]), tuple(rng.choices(words, k=CUES))
            facts.append(Fact(name, rng.choice(words), line, "character", cues=cues, said_at=source.sent_at))
    lines = tuple(fact.line for fact in facts[:: max(len(facts) // LINES, 2)])
    return Draft(" ".join(words[:3]), lines, tuple(facts))


def embed_quickly(library, chat_id):
    """Each text gets the sum of its words' vectors, which the real model gives."""
    places, vectors = _word_vectors()

    def embed(_self, texts):
        found = ([0, *filter(None, map(places.get, _WORD.findall(text)))] for text in texts)
        return np.array([vectors[some].sum(axis=0) for some in found])

    batches = {"_MESSAGES_IN_A_BATCH": 2000, "_SCENES_IN_A_BATCH": 100, "_LOCAL_CHARACTERS_IN_A_BATCH": 1e9}
    with patch.object(LocalEmbedder, "embed", embed), patch.multiple(embedding, **batches):
        embedding.embed_all(engine_of(library), chat_id)


@cache
def _word_vectors():
    words = ["story", *sorted(set(_WORD.findall(" ".join(paragraphs()))))]
    vectors = local_embedder(embedding.ENGLISH_MODEL, download=True).embed(words)
    return {word: at for at, word in enumerate(words)}, vectors
