import pickle
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from minivhred import InputError, Run
from minivhred.corpus import Subwords, Tokenizer
from minivhred.corpus.merges import apply_merges, learn_merges
from tests.small_runs import train_small

TEXT = [
    ["I like parakeets.", "インコが好きです。"],
    ["Do you like parakeets?", "インコが好きですか？"],
]
LEARNED = Subwords().learn(TEXT, 400)


@given(st.text())
def test_any_text_survives_the_round_trip(text):
    tokens = LEARNED.tokenize(text + " like インコ")
    assert LEARNED.detokenize(tokens) == text + " like インコ"
    assert set(tokens) <= set(LEARNED.tokens())


@pytest.mark.parametrize("unit", ["ha", " ", "7", "😀", "\n"])
def test_so_does_a_very_long_run(unit):
    assert LEARNED.detokenize(LEARNED.tokenize(unit * 5001)) == unit * 5001


def test_common_words_become_one_token():
    assert LEARNED.tokenize("We like parakeets") == ["W", "e", "Ġlike", "Ġparakeets"]
    assert LEARNED.detokenize(LEARNED.tokenize("インコが好きです")[:1]) == "インコが好きです"


@given(st.lists(st.text("abc", min_size=1, max_size=12), min_size=1, max_size=12))
def test_each_merge_is_the_commonest_pair_by_counting_again(pieces):
    merges = learn_merges([pieces, pieces], "abc", 1000)
    for done in range(len(merges) + 1):
        ranks = {pair: rank for rank, pair in enumerate(merges[:done])}
        counts = Counter(pair for x in pieces for pair in pairwise(apply_merges(x, ranks)))
        assert counts[merges[done]] == max(counts.values()) if done < len(merges) else not counts


def test_the_earliest_merge_goes_first_and_from_the_left():
    assert apply_merges("abc", {("b", "c"): 0, ("a", "b"): 1}) == ["a", "bc"]
    assert apply_merges("aaa", {("a", "a"): 0}) == ["aa", "a"]


def test_what_one_dialogue_repeats_becomes_no_token():
    secret = ["xyzzy xyzzy xyzzyx"] * 50
    assert not any(
        "xy" in token for token in Subwords().learn([*TEXT, secret, secret], 999).tokens()
    )


def test_half_a_character_is_shown_as_a_mark():
    assert Subwords().detokenize(Subwords().tokenize("aあ")[:-1]) == "a\ufffd"


def test_it_can_be_copied_after_use():
    assert pickle.loads(pickle.dumps(LEARNED)).tokenize("like") == LEARNED.tokenize("like")


def test_a_run_keeps_its_merges_and_knows_every_text(corpus, tmp_path):
    trained = train_small(corpus, tmp_path / "run", tokenizer="bpe", vocab_size=290)
    opened = Run.open(trained.path)
    assert len(opened.tokenizer.merges) == 290 - 256 and len(opened.vocabulary.words) == 290
    assert opened.encode([["Ωμέγα 🦜 ヽ(´▽`)/"]]).unknown_tokens == 0
    again = train_small(corpus, tmp_path / "again", "vhred", init_from=trained.path)
    assert again.tokenizer == opened.tokenizer


def test_mistakes():
    with pytest.raises(InputError, match="256 or more"):
        Subwords().learn(TEXT, 100)
    with pytest.raises(InputError, match="Subwords"):
        Tokenizer("bpe")
