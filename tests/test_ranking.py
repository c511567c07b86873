"""Sample-and-rank, mutual information, and picking the true reply from ten."""

import numpy as np
import pytest

from minivhred import InputError
from minivhred.decoding import Decoding, decode
from minivhred.evaluation import Exchange, relevance
from minivhred.layers import Cache, Parameter, log_softmax
from minivhred.models import Model, Terms
from minivhred.ranking import write_replies
from minivhred.symbols import END, START

BLAND, V = 3, 24


class Parrot(Model):
    """A turn is one word. BLAND is always the likeliest, and then the last turn's own word."""

    def __init__(self, heed=0.3):
        self.unused, self.heed = Parameter(np.zeros(1)), heed

    def start(self, batch, turns, eps):
        words = batch.turns.ids[batch.turns.packing.first]
        return batch.dialogues.shift(words, np.full(len(batch.dialogues), BLAND))[turns]

    def step(self, ids, state):
        p = np.full((len(ids), V), 1e-9)
        p[:, BLAND], p[:, BLAND + 1 :] = 0.5, 0.01
        p[np.arange(len(ids)), state] += self.heed
        p[ids != START] = np.eye(V)[END] + 1e-9
        return np.log(p), state

    def forward(self, batch, noise):
        turns = np.arange(len(batch.turns.packing))
        logits, _ = self.step(np.full(len(turns), START), self.start(batch, turns, None))
        return Terms(
            -log_softmax(logits)[turns, batch.turns.ids[batch.turns.packing.first]]
        ), Cache()


def replies(method, **options):
    model = Parrot()
    model.rows_at_once = 50  # so that a history's candidates lie in two groups
    batch, rng = model.batch([[[word], []] for word in (7, 8, 9)]), np.random.default_rng(0)
    return write_replies(model, batch, batch.dialogues.last, Decoding(method, **options), rng)


def test_the_likeliest_candidate_is_bland_and_mutual_information_cures_it():
    assert replies("rank") == replies("mmi", mmi_weight=0) == [[BLAND]] * 3
    assert replies("mmi") == [[7], [8], [9]]


def test_one_candidate_is_a_sample():
    assert replies("mmi", candidates=1) == replies("sample")


def test_decode_alone_cannot_rank():
    with pytest.raises(InputError, match=r"Run\.reply"):
        decode(Parrot(), np.array([7]), Decoding("rank"), np.random.default_rng(0))


def test_relevance_is_full_for_a_listener_and_chance_for_a_deaf_model():
    exchanges = [Exchange([[word]], [word], word, word) for word in range(BLAND + 1, V)]
    assert relevance(Parrot(), exchanges).value == 1
    assert relevance(Parrot(heed=0), exchanges).value == pytest.approx(0.1)
    assert relevance(Parrot(), exchanges[:9]) is None
