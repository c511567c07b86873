import numpy as np

from minivhred.backend import to_device, to_host
from minivhred.course.sentence_vae import SentenceVAE

SENTENCES = [[3, 4, 5], [6, 7], [8, 4, 4, 3]]


def test_the_prior_is_standard_and_earlier_turns_play_no_part(device):
    vae = SentenceVAE(9, 4, 5, 2).to(device)
    _, p, _ = vae.infer(to_device(vae.batch([SENTENCES]), vae.xp))
    assert (to_host(p.mean) == 0).all()
    assert (to_host(p.variance) == 1).all()
    assert np.allclose(vae.locate(SENTENCES)[2], vae.locate(SENTENCES[2:])[0], atol=1e-6)


def test_an_interpolation_runs_from_one_sentence_to_the_other(device):
    vae = SentenceVAE(9, 8, 16, 2).to(device)
    vae.fit(SENTENCES * 10, SENTENCES, steps=100)
    first, *_, last = vae.interpolate(SENTENCES[0], SENTENCES[2])
    assert [first, last] == [SENTENCES[0], SENTENCES[2]]
    assert len(set(map(tuple, vae.generate(30)))) > 1
