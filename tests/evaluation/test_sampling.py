import pytest

from minivhred.corpus import Limits, Tokenizer, Vocabulary, encode_dialogues
from minivhred.errors import InputError
from minivhred.evaluation import draw_exchanges
from minivhred.evaluation.sampling import draw_dialogues

TEXT = [["a", "b", "c", "d", "e"], ["f"], ["g", "h"]]
VOCABULARY = Vocabulary.build(TEXT, Tokenizer(), 10)
DATASET = encode_dialogues(TEXT, Tokenizer(), VOCABULARY, Limits(max_turns=3))


def spell(turns):
    return "".join(VOCABULARY.decode(turn.tolist())[0] for turn in turns)


def test_an_exchange_stays_in_its_window_and_knows_its_dialogue_and_turn():
    found = {
        (spell(e.history), spell([e.reply]), e.dialogue, e.turn)
        for e in draw_exchanges(DATASET, 99)
    }
    assert found == {("a", "b", 0, 1), ("ab", "c", 0, 2), ("d", "e", 0, 4), ("g", "h", 2, 7)}


def test_a_smaller_sample_is_the_start_of_a_larger_one():
    few, many = ([e.turn for e in draw_exchanges(DATASET, count, seed=3)] for count in (2, 4))
    assert few == many[:2]


def test_single_turns_hold_no_exchange():
    with pytest.raises(InputError, match="two turns"):
        draw_exchanges([[[3]], [[4]]], 5)


@pytest.mark.parametrize("seed", range(5))
def test_whole_dialogues_are_drawn_until_they_hold_enough_tokens(seed):
    sizes = [10, 2, 4]
    drawn = [sizes[i] for i in draw_dialogues(DATASET, 5, seed)]
    assert sum(drawn) >= 5 > sum(drawn) - max(drawn)
    assert len(draw_dialogues(DATASET, 1, seed)) == 1
    assert draw_dialogues(DATASET, 10**400, seed) == [0, 1, 2]
