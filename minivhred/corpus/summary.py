"""The facts about a corpus that are worth knowing before training on it."""

import sys
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from minivhred.corpus.dataset import Limits, encode_dialogues
from minivhred.corpus.dialogues import Corpus, Splits
from minivhred.corpus.leaks import LeakFinder
from minivhred.corpus.splits import TooSmallToSplit, split_corpus
from minivhred.corpus.tokenizer import Tokenizer
from minivhred.corpus.vocabulary import Vocabulary


def summarize(
    corpus: Corpus, tokenizer: Tokenizer, vocab_size: int, limits: Limits, seed: int = 0
) -> dict[str, Any]:
    """What `minivhred corpus --json` prints. docs/corpora.md explains each key."""
    try:
        splits = split_corpus(corpus, seed)
    except TooSmallToSplit as error:
        splits = Splits(corpus.dialogues, [], [], [str(error)])
    every_word = Vocabulary.build(splits.train, tokenizer, sys.maxsize)
    vocabulary = Vocabulary(every_word.words[:vocab_size], every_word.counts[:vocab_size])
    whole = encode_dialogues(corpus.dialogues, tokenizer, vocabulary, limits)

    sides: dict[str, dict[str, float]] = {}
    if splits.valid:
        leaks = LeakFinder(splits.train)
        sides["train"] = {"dialogues": len(splits.train)}
        for name, dialogues in (("valid", splits.valid), ("test", splits.test)):
            coverage = encode_dialogues(dialogues, tokenizer, vocabulary, limits).coverage
            sides[name] = {"dialogues": len(dialogues), "coverage": coverage}
            sides[name].update(leaks.count(dialogues))
    shown = [dialogue for dialogue in splits.train if len(dialogue) > 1] or splits.train
    return {
        "name": corpus.name,
        "format": corpus.format,
        "credit": corpus.credit,
        "dialogues": len(corpus.dialogues),
        "turns": whole.turns,
        "tokens": int(whole.uncut_lengths.sum()),
        "turns_per_dialogue": _spread([len(dialogue) for dialogue in corpus.dialogues]),
        "tokens_per_turn": _spread(whole.uncut_lengths),
        "tokenizer": tokenizer.mode,
        "distinct_tokens": len(every_word.words),
        "vocabulary": len(vocabulary.words),
        "coverage": whole.coverage,
        "official_split": corpus.official is not None,
        "splits": sides,
        "samples": [shown[index] for index in sorted({len(shown) // 3, 2 * len(shown) // 3})],
        "notices": corpus.notices + splits.notices + whole.notices(),
    }


def _spread(lengths: ArrayLike) -> dict[str, int]:
    percentiles = np.percentile(np.asarray(lengths), [0, 50, 95, 100], method="nearest")
    return dict(zip(("min", "median", "p95", "max"), percentiles.tolist()))
