import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

from minivhred.layers import Gaussian, GaussianHead, GaussianKL, Reparameterize

Q = Gaussian(np.array([[1.0, -0.5]]), np.array([[0.25, 2.0]]))
P = Gaussian(np.array([[0.0, 0.5]]), np.array([[1.0, 3.0]]))


@pytest.fixture(scope="module")
def draws():
    return Reparameterize().forward(Q, np.random.default_rng(0).normal(size=(200_000, 2)))[0]


def test_draws_have_the_mean_and_the_variance(draws):
    assert_allclose(draws.mean(axis=0), Q.mean[0], atol=0.01)
    assert_allclose(draws.var(axis=0), Q.variance[0], rtol=0.01)


def test_the_kl_is_the_mean_log_ratio(draws):
    estimate = (Q.log_density(draws) - P.log_density(draws)).mean()
    assert GaussianKL().forward(Q, P)[0].sum() == pytest.approx(estimate, abs=0.01)


def test_the_kl_by_hand():
    assert GaussianKL().forward(Q, P)[0][0, 0] == pytest.approx(math.log(2) + 0.125)
    assert_allclose(GaussianKL().forward(Q, Q)[0], 0)


def test_the_density_adds_up_to_one():
    z = np.linspace(-10, 10, 2001)[:, None]
    density = np.exp(Gaussian(np.array([0.5]), np.array([2.0])).log_density(z))
    assert density.sum() * 0.01 == pytest.approx(1)


def test_the_head_gives_a_variance_of_a_tenth_of_a_softplus():
    rng = np.random.default_rng(0)
    head, x = GaussianHead(3, 4, 2, rng).to(dtype=float), rng.normal(size=(5, 3))
    W1, W2, Wm, Wv = (p.value for name, p in head.parameters().items() if name.endswith("W"))
    g = np.tanh(np.tanh(x @ W1) @ W2)
    assert_allclose(head.forward(x)[0], [g @ Wm, 0.1 * np.log1p(np.exp(g @ Wv))])
