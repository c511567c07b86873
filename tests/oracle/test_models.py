"""The whole models against the benchmark's two PyTorch versions of them."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from minivhred.layers.cells import CELLS
from minivhred.models import Architecture, Objective, build_model
from minivhred.symbols import END, FIRST_WORD, START
from tests.oracle.compare import assert_same, assert_same_weight_gradients, mirror_of, unsettle

PLAIN = Architecture(model="hred", vocabulary=13, embed=4, hidden=6, latent=3)
VARIANTS = {cell: replace(PLAIN, cell=cell) for cell in CELLS}
VARIANTS["stacked and tied"] = replace(PLAIN, cell="lstm", layers=2, tied=True)


@pytest.mark.parametrize("version", ["Tuned", "Padded"])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", ["seq2seq", "hred", "vhred"])
def test_the_loss_and_every_gradient(name, variant, version, rng):
    from benchmarks import torch_models

    model = unsettle(build_model(replace(VARIANTS[variant], model=name), rng), rng)
    lengths = rng.integers(1, 7, (3, 4))
    dialogues = [[rng.integers(FIRST_WORD, 13, n) for n in turns] for turns in lengths]
    batch, objective = model.batch(dialogues), Objective()
    noise = model.draw_noise(batch, rng)
    terms, model_cache = model.forward(batch, noise)
    loss, objective_cache = objective.forward(terms, len(batch.inputs))
    model.backward(objective.backward(1.0, objective_cache), model_cache)

    peer = getattr(torch_models, version)(model)
    expected = peer(dialogues, torch.from_numpy(noise.eps)) / (lengths + 1).sum()
    expected.backward()
    assert_same(loss, expected)
    assert_same_weight_gradients(model, peer.mirror)


@pytest.mark.parametrize(("name", "cell"), [("seq2seq", "gru"), ("hred", "lstm"), ("vhred", "gru")])
def test_the_sides_of_the_benchmark_do_the_same_work(name, cell):
    """The same reply, then the same batches, noise, clipping and Adam, step after step."""
    from benchmarks.sides import make_side
    from benchmarks.workload import Workload

    ours, theirs = (
        make_side(side, Workload("small", name, cell)) for side in ("minivhred", "tuned")
    )
    assert ours.reply() == theirs.reply()
    assert [ours.train() for _ in range(3)] == [theirs.train() for _ in range(3)]
    np.testing.assert_allclose(ours.gradient()[0], theirs.gradient()[0], rtol=1e-5)


@pytest.mark.parametrize("variant", VARIANTS)
def test_vhcr_against_its_equations_a_dialogue_at_a_time(variant, rng):
    from torch.distributions import Normal, kl_divergence
    from torch.nn.functional import cross_entropy

    from benchmarks.torch_mirror import initial_state

    model = unsettle(build_model(replace(VARIANTS[variant], model="vhcr"), rng), rng)
    dialogues = [[rng.integers(3, 13, n) for n in turns] for turns in [(2, 1), (3,), (1, 4, 2, 2)]]
    batch, objective, Z = model.batch(dialogues), Objective(), PLAIN.latent
    noise = model.draw_noise(batch, rng)
    noise.dropped[:2] = [[True], [False]]
    terms, model_cache = model.forward(batch, noise)
    loss, objective_cache = objective.forward(terms, 1)
    model.backward(objective.backward(1.0, objective_cache), model_cache)

    m, speaker, readout = mirror_of(model), model.decoder.speaker, model.decoder.readout
    embed, decoder, expected = m(speaker.embedding), m(speaker.rnn), 0
    each = (map(torch.from_numpy, batch.dialogues.unpack(x)) for x in (noise.eps, noise.dropped))
    for turns, eps, dropped in zip(dialogues, *each):
        targets = [torch.tensor([*turn, END]) for turn in turns]
        e = torch.stack([m(model.encoder.rnn)(embed(ids))[0][-1] for ids in targets])
        right, left = m(model.reader.rnn.rightward)(e), m(model.reader.rnn.leftward)(e.flip(0))
        qg = m(model.reader.head)(torch.cat([right[0][-1], left[0][-1]]))
        g = (qg.loc + qg.scale * eps[0, Z:]).expand(len(turns), Z)
        heard = torch.where(dropped, m.tensor(model.drop.unknown), e)
        after, _ = m(model.context.rnn)(torch.cat([heard, g], 1))
        c = torch.cat([0 * after[:1], after[:-1]])
        p, q = m(model.prior)(torch.cat([c, g], 1)), m(model.posterior)(torch.cat([c, e, g], 1))
        expected += kl_divergence(q, p).sum() + kl_divergence(qg, Normal(0.0, 1.0)).sum()
        for ids, u in zip(targets, torch.cat([c, q.loc + q.scale * eps[:, :Z], g], 1)):
            x = embed(torch.tensor([START, *ids[:-1]])) + m(speaker.hint)(u)
            h, _ = decoder(x[:, None], initial_state(decoder, m(speaker.initial)(u)[None]))
            logits = m(readout.output)(m(readout.narrow)(h[:, 0]) + x)
            expected += cross_entropy(logits, ids, reduction="sum")
    expected.backward()
    assert_same(loss, expected)
    assert_same_weight_gradients(model, m)
