"""Training on a GPU: what a step costs, and that it learns what the host learns."""

import numpy as np
import pytest

from benchmarks.workload import RECIPE, Workload
from minivhred.backend import to_host
from minivhred.training import Recipe, Trainer
from tests.device.double import traffic
from tests.device.small import ARCHITECTURES, dialogues, model_on

RECIPES = {
    "plain": Recipe(steps=200, batch_size=3),
    "remedies": Recipe(steps=200, batch_size=3, word_drop=0.3, anneal=0.5, free_nats=1, clip=0.01),
    "large": Recipe(steps=200, batch_size=3, weight_decay=0.1, late_starts=0.5),
    "sgd": Recipe(steps=200, batch_size=3, optimizer="sgd", freeze_embedding=True),
}


def trainer_on(device, name, recipe):
    return Trainer(model_on(device, name), dialogues(), dialogues(2), recipe)


def assert_one_transfer_and_one_wait(trainer):
    traffic.reset()
    trainer.step()
    assert traffic.transfers == 1
    assert traffic.waits <= 1


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_a_step_moves_its_batch_once_and_waits_at_most_once(double, name, recipe):
    trainer = trainer_on("cuda", name, RECIPES[recipe])
    for _ in range(3):  # the third begins a new epoch
        assert_one_transfer_and_one_wait(trainer)


def test_so_does_a_step_on_which_adam_tidies_up(double):
    trainer = trainer_on("cuda", "hred", RECIPES["plain"])
    trainer.optimizer.steps = 999
    assert_one_transfer_and_one_wait(trainer)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_both_devices_learn_the_same(gpu, name):
    """In float64, as Adam turns float32's rounding of a tiny gradient into a whole step."""
    recipe = Recipe(steps=4, batch_size=3, word_drop=0.3, anneal=0.5, clip=0.1)
    models = [model_on(device, name).to(dtype=np.float64) for device in (gpu, "cpu")]
    found, expected = (Trainer(m, dialogues(), dialogues(2), recipe).fit()[-1] for m in models)
    assert found | {"seconds": 0} == pytest.approx(expected | {"seconds": 0})
    for ours, on_host in zip(*(model.parameters().values() for model in models)):
        np.testing.assert_allclose(to_host(ours.value), on_host.value, atol=1e-7)


def test_an_hred_step_takes_few_array_operations(double):
    """16 dialogues of 10 turns, of 2 to 32 words. On a GPU, each operation may be a launch."""
    workload = Workload("laptop", "hred", "gru")
    corpus = workload.corpus(16, 10)
    trainer = Trainer(workload.build().to("cuda"), corpus, corpus[:1], RECIPE)
    traffic.reset()
    trainer.step()
    assert traffic.operations <= 3000
