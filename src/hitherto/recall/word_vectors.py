"""Static vectors of English words, from the data files of the WordLlama package."""

import threading
from collections.abc import Sequence
from functools import cache
from importlib.metadata import distribution

import numpy as np
from safetensors.numpy import load_file
from tokenizers import CompiledTokenizer, Tokenizer

from hitherto.recall.arrays import Array

DIMENSIONS = 256
SKETCH_DIMENSIONS = 64
_USUAL_LENGTH = 14.0
_LONGEST_WORD = 30
_loading = threading.Lock()  # Or each of a new server's first requests would load a copy.


def word_vectors(words: Sequence[str]) -> tuple[Array, Array]:
    """Each word's direction, and how much it says: about 1, and less for a word that fits any subject.

    The model knows no other script and no numbers, so those get no direction and match only themselves.
    """
    directions = np.zeros((len(words), DIMENSIONS), np.float32)
    weights = np.ones(len(words), np.float32)
    known = [at for at, w in enumerate(words) if w.isascii() and w.isalpha() and len(w) <= _LONGEST_WORD]
    if known:
        with _loading:
            tokenizer, table = _model()
        pieces = [tokenizer.encode(words[at], add_special_tokens=False).ids for at in known]
        sums = np.zeros((len(known), DIMENSIONS), np.float32)
        for nth in range(max(map(len, pieces))):
            longer = [at for at, ids in enumerate(pieces) if len(ids) > nth]
            sums[longer] += table[[pieces[at][nth] for at in longer]]
        lengths = np.linalg.norm(sums, axis=1)
        directions[known], weights[known] = sums / lengths[:, None], lengths / _USUAL_LENGTH
    return directions, weights


def sketched(directions: Array) -> Array:
    """Rougher directions, which are quicker to compare. The model was trained to put most in its first dimensions."""
    first = directions[:, :SKETCH_DIMENSIONS]
    sketches: Array = first / np.maximum(np.linalg.norm(first, axis=1, keepdims=True), 1e-6)
    return sketches


@cache
def _model() -> tuple[CompiledTokenizer, Array]:
    # The package is not imported: that would configure logging, and its code needs an older `tokenizers`.
    folder = distribution("wordllama").locate_file("wordllama")
    tokenizer = Tokenizer.from_file(f"{folder}/tokenizers/l2_supercat_tokenizer_config.json").compile()
    return tokenizer, load_file(f"{folder}/weights/l2_supercat_256.safetensors")["embedding.weight"]
