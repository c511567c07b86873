"""A turn that is longer than a model reads has no false end, and is scored whole."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minivhred import Run
from minivhred.batch import Batch
from minivhred.corpus import write_jsonl
from minivhred.evaluation import score
from minivhred.layers import softmax
from minivhred.models import Model
from minivhred.symbols import END, START
from tests.small_runs import train_small
from tests.tiny import VARIANTS, tiny_model

LONG = [3, 9, 4, 4, 10, 7, 5, 8, 6]


def test_a_cut_turn_is_followed_by_its_true_next_token():
    batch = Batch.of([[LONG, [5, 6, 7]]], longest=3)
    targets, inputs, read = (
        [ids.tolist() for ids in batch.turns.packing.unpack(x)]
        for x in (batch.turns.ids, batch.inputs, batch.sources.ids)
    )
    assert targets == [[3, 9, 4, 4], [5, 6, 7, END]]
    assert inputs == [[START, 3, 9, 4], [START, 5, 6, 7]]
    assert read == [[3, 9, 4, END], [5, 6, 7, END]]


@pytest.mark.parametrize("variant", ["seq2seq-attention", "hred-strong", "vhred-gru", "vhcr-gru"])
def test_stepping_through_the_rest_gives_the_whole_turns_score(variant, device, monkeypatch):
    monkeypatch.setattr(Model, "rows_at_once", 4)
    model = tiny_model(**VARIANTS[variant])
    for parameter in model.encoder.rnn.parameters().values():
        parameter.value[...] = 0  # so that how much the encoder reads makes no difference
    dialogues = [[[4, 5], LONG], [LONG[:5]], [[7], LONG[:4], LONG[::-1]]]
    whole, stepped = (score(model.to(device), dialogues, 3, longest=n) for n in (50, 3))
    assert stepped.turn_tokens.tolist() == [3, 10, 6, 2, 5, 10]
    assert_allclose(stepped.log_weights, whole.log_weights)


def test_memory_does_not_grow_with_a_turn():
    model, peaks = tiny_model(vocabulary=1000, dtype=np.float32), []
    for length in (200, 2000):
        turn = np.full(length, 5, np.int32)
        tracemalloc.start()
        assert score(model, [[turn]], longest=50).tokens == length + 1
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


@pytest.mark.parametrize("limit", [None, 50])
def test_a_model_of_long_replies_does_not_stop_early(corpus, tmp_path, command, limit):
    words = [f"w{i}" for i in range(70)]
    write_jsonl([[f"tell {i}", " ".join(words)] for i in range(12)], corpus)
    sizes = {"embed": 16, "hidden": 16, "batch_size": 2, "steps": 80, "learning_rate": 0.05}
    run = train_small(corpus, tmp_path / "run", max_turn_tokens=limit, dropout=0, **sizes)

    def nats(turn):
        return score(run.model, run.encode([["tell", " ".join(turn)]])).turn_nll()[1]

    state = run.model.start(run.model.batch(run.encode([["tell", "w0"]])), np.array([1]), None)
    for token in [START, *run.vocabulary.encode(words[:50])]:
        logits, state = run.model.step(np.array([token]), state)
    assert softmax(logits)[0, END] < 0.05
    assert nats(words[:50] + words[::-1]) > nats(words) + 50
    if limit is None:
        assert Run.open(run.path).limits.max_turn_tokens == 70
        assert command("reply", run.path, "tell").out.split() == words
