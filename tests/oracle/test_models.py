"""The whole models against the benchmark's two PyTorch versions of them."""

from dataclasses import replace

import numpy as np
import pytest

from minivhred.layers.cells import CELLS
from minivhred.models import Architecture, Objective, build_model
from minivhred.models.build import MODELS
from minivhred.symbols import FIRST_WORD
from tests.oracle.compare import assert_same, assert_same_weight_gradients, torch, unsettle

PLAIN = Architecture(model="hred", vocabulary=13, embed=4, hidden=6, latent=3)
VARIANTS = {cell: replace(PLAIN, cell=cell) for cell in CELLS}
VARIANTS["stacked and tied"] = replace(PLAIN, cell="lstm", layers=2, tied=True)


@pytest.mark.parametrize("version", ["Tuned", "Padded"])
@pytest.mark.parametrize("variant", VARIANTS)
@pytest.mark.parametrize("name", MODELS)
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
