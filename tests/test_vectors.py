import gzip

import numpy as np
import pytest

from minivhred import InputError, Run
from minivhred.corpus import Vocabulary
from minivhred.symbols import FIRST_WORD
from minivhred.vectors import WordVectors, read_vectors, write_vectors
from tests.small_runs import train_small

VOCABULARY = Vocabulary(["Cat", "犬", "owl"], [6, 3, 1])
GLOVE = "cat 1 2 3\nfox 0 0 1\n犬 -4 5e-1 6\n"
SAVED = {
    "GloVe": GLOVE,
    "word2vec": "3 3\n" + GLOVE.replace("\n", " \n"),
    "Windows": "\ufeff" + GLOVE.replace("\n", "\r\n"),
    "tabs": GLOVE.replace(" ", "\t"),
    "a title and empty lines": "My vectors\n\n" + GLOVE.replace("\n", "\n\n"),
    "a phrase": "fox 0 0 1\ncat food 9 9 9\n" + GLOVE,
}


def read(folder, content, name="vectors.txt"):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_vectors(folder / name, VOCABULARY)


@pytest.mark.parametrize("how", SAVED)
def test_a_file_however_it_was_saved(how, tmp_path):
    vectors = read(tmp_path, SAVED[how])
    assert vectors.matrix[FIRST_WORD:].tolist() == [[1, 2, 3], [-4, 0.5, 6], [0, 0, 0]]
    assert "2 of the vocabulary's 3 words (66.7%), and 90.0%" in vectors.coverage(VOCABULARY)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        (GLOVE + "owl 1 2\n", "a.txt", "line 4: 'owl' has 2 numbers"),
        (GLOVE + "owl 1 x 3\n", "a.txt", "line 4: 'x' is not a number"),
        (GLOVE + "owl 1 nan 3\n", "a.txt", "line 4"),
        ("fox 1 2 3", "a.txt", "none of the vocabulary's words"),
        ("", "a.txt", "does not begin with word vectors"),
        (b"3 3\ncat \x80\xff", "a.bin", "text version"),
        (gzip.compress(GLOVE.encode(), mtime=0)[:-9], "a.gz", "fresh copy"),
    ],
    ids=range(7),
)
def test_a_broken_file(content, name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content, name)


@pytest.mark.parametrize("name", ["a.txt", "a.txt.gz"])
def test_round_trip(name, tmp_path):
    vocabulary = Vocabulary([" ", "7", "a", "A"], [1] * 4)
    found = np.arange(len(vocabulary)) >= FIRST_WORD
    matrix = np.random.default_rng(0).standard_normal((len(found), 3), np.float32) * found[:, None]
    write_vectors(WordVectors(matrix, found), vocabulary, tmp_path / name)
    assert np.array_equal(read_vectors(tmp_path / name, vocabulary).matrix, matrix)


@pytest.mark.parametrize("frozen", [True, False])
def test_made_vectors_start_an_embedding(frozen, corpus, command, tmp_path):
    path = tmp_path / "vectors.txt"
    assert command("vectors", corpus, "--out", path, "--size", 4, "--steps", 5).status == 0
    train_small(corpus, tmp_path / "run", vectors=path, freeze_embedding=frozen)
    run = Run.open(tmp_path / "run")
    given = read_vectors(path, run.vocabulary).matrix[FIRST_WORD:]
    scales = run.model.encoder.embedding.W.value[FIRST_WORD:] / given
    assert np.allclose(scales, scales[0, 0], rtol=1e-4) == frozen


def test_making_vectors_spares_the_corpus(corpus, refusal):
    assert "is the corpus" in refusal("vectors", corpus, "--out", corpus)
