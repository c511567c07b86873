import numpy as np

from minivhred.corpus import Vocabulary
from minivhred.course.skipgram import SkipGram, train_vectors
from minivhred.symbols import FIRST_WORD


def test_the_loss_is_the_papers():
    model = SkipGram(5, 3, np.random.default_rng(0))
    v, u = model.word.W.value[1], model.context.W.value
    terms, _ = model.forward(np.array([[1]]), np.array([[2]]), np.array([[3, 4]]))
    probabilities = 1 / (1 + np.exp([-v @ u[2], v @ u[3], v @ u[4]]))
    assert np.allclose(terms.nll, -np.log(probabilities).sum())


def test_words_that_keep_company_become_neighbours(device):
    vocabulary, rng = Vocabulary("abcxyz", [1] * 6), np.random.default_rng(0)
    dialogues = [[FIRST_WORD + 3 * (i % 2) + rng.integers(3, size=8)] for i in range(40)]
    vectors = train_vectors(dialogues, len(vocabulary), device=device)
    assert sorted(vectors.nearest("a", vocabulary, 2)) == ["b", "c"]
    assert sorted(vectors.nearest("z", vocabulary, 2)) == ["x", "y"]
