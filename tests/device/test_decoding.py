"""A model says the same, and scores the same, on either device."""

import numpy as np
import pytest

from minivhred.backend import to_device
from minivhred.decoding import METHODS, Decoding, decode
from minivhred.evaluation import score
from tests.device.small import ARCHITECTURES, dialogues, model_on


def replies(device, name, method):
    model, rng = model_on(device, name).to(dtype=np.float64), np.random.default_rng(0)
    batch = model.batch(dialogues(3))
    inputs = batch, batch.dialogues.last, model.draw_eps(3, rng)
    decoding = Decoding(method, top_k=6, top_p=0.9, beam_width=3, no_repeat=2, max_tokens=6)
    return decode(model, model.start(*to_device(inputs, model.xp)), decoding, rng)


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
