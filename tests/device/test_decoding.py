"""A model says the same, and scores the same, on either device."""

import numpy as np
import pytest

from minivhred.decoding import METHODS, Decoding
from minivhred.evaluation import score
from minivhred.ranking import write_replies
from tests.device.small import ARCHITECTURES, dialogues, model_on


def replies(device, name, method):
    model, rng = model_on(device, name).to(dtype=np.float64), np.random.default_rng(0)
    batch = model.batch(dialogues(3))
    narrow = {"top_k": 6, "top_p": 0.9, "beam_width": 3, "candidates": 3}
    decoding = Decoding(method, **narrow, no_repeat=2, max_tokens=6)
    return write_replies(model, batch, batch.dialogues.last, decoding, rng)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_every_decoder_gives_the_hosts_replies(gpu, name, method):
    found = replies(gpu, name, method)
    assert len(found) == 3 and all(found)
    assert found == replies("cpu", name, method)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_scores_match_the_hosts(gpu, name):
    found, expected = (score(model_on(device, name), dialogues(), 3) for device in (gpu, "cpu"))
    np.testing.assert_allclose(found.log_weights, expected.log_weights, rtol=1e-4)
    assert found.summary() == pytest.approx(expected.summary(), rel=1e-4)
