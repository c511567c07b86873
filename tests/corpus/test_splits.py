"""Splits, leaks, cutting and windows."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minivhred import InputError
from minivhred.corpus import Corpus, Limits, Tokenizer, Vocabulary, encode_dialogues, split_corpus
from minivhred.corpus.leaks import LeakFinder

LETTERS = Vocabulary("abc", [1, 1, 1])


def corpus_of(dialogues):
    return Corpus("mine", "jsonl", dialogues)


def encode(dialogues, *limits):
    return encode_dialogues(dialogues, Tokenizer("characters"), LETTERS, Limits(*limits))


def test_a_split_is_seeded_and_loses_nothing():
    corpus = corpus_of([[f"turn {i}"] for i in range(200)])
    splits = split_corpus(corpus)
    assert [len(splits.train), len(splits.valid), len(splits.test)] == [180, 10, 10]
    assert sorted(splits.train + splits.valid + splits.test) == sorted(corpus.dialogues)
    assert splits == split_corpus(corpus) != split_corpus(corpus, seed=1)


def test_duplicates_stay_on_one_side():
    splits = split_corpus(corpus_of([[f"{x} {i}"] for x in ("hi", "HI ") for i in range(60)]))
    sides = [{turn.split()[1] for [turn] in x} for x in (splits.train, splits.valid, splits.test)]
    assert sum(map(len, sides)) == 60
    assert "60 duplicates" in splits.notices[0]


def test_too_few_dialogues_to_split():
    with pytest.raises(InputError, match="--valid"):
        split_corpus(corpus_of([["a"], ["b"], ["a"]]))


def test_leaks_count_whole_dialogues_and_long_turns():
    long = "one two three four five six seven eight"
    held_out = [["hi", "ho"], ["hi", long.upper() + "!"], [long + " nine"]]
    found = LeakFinder([["hi", "ho"], [long]]).count(held_out)
    assert found == {"leaked_dialogues": 1, "long_turns": 2, "leaked_long_turns": 1}


@given(
    st.lists(st.lists(st.text("abc", max_size=8), min_size=1, max_size=9), min_size=1, max_size=5),
    st.integers(1, 6),
    st.integers(1, 6),
)
def test_windows_hold_every_turn_once(dialogues, max_tokens, max_turns):
    data = encode(dialogues, max_tokens, max_turns)
    rebuilt = [[] for _ in dialogues]
    for owner, window in zip(data.dialogue_of_window, data):
        assert 1 <= len(window) <= max_turns
        rebuilt[owner] += ["".join(LETTERS.decode(turn)) for turn in window]
    assert rebuilt == [[turn[:max_tokens] for turn in turns] for turns in dialogues]
    assert data.tokens == sum(len(turn) + 1 for turns in rebuilt for turn in turns)


def test_what_is_cut_is_reported():
    cut, divided = encode([["abcabc", "a", "b"]], 4, 2).notices()
    assert "1 turn of 3 to 4 tokens, which drops 2 tokens (25.0%)" in cut
    assert "into 2 windows" in divided
    assert encode([["abc"]]).notices() == []
