"""The digits, MNIST's files, and the VAE that learns them."""

import gzip
import io
import struct

import numpy as np
import pytest

from minivhred import InputError
from minivhred.course.digits import draw_digits
from minivhred.course.figures import plot_images, plot_latent_map
from minivhred.course.image_vae import ImageVAE
from minivhred.course.mnist import read_idx
from minivhred.runs import load_weights, save_weights

BARS = np.array([[[1, 1], [0, 0]], [[0, 0], [1, 1]]], np.float32).repeat(3, axis=2)
IDX = struct.pack(">3sB3I", b"\0\0\x08", 3, 2, 2, 3) + bytes(range(12))


def test_digits_are_seeded_and_resemble_their_own_kind():
    images, labels = draw_digits(300)
    assert (images.shape, images.min(), images.max()) == ((300, 28, 28), 0, 1)
    assert np.array_equal(images, draw_digits(300)[0])
    means = np.array([images[labels == digit].mean(axis=0) for digit in range(10)])
    nearest = np.square(images[:, None] - means).sum(axis=(2, 3)).argmin(axis=1)
    assert (nearest == labels).mean() > 0.7


@pytest.mark.parametrize("likelihood", ["bernoulli", "gaussian"])
def test_a_vae_learns_two_images_and_is_saved(likelihood, device, tmp_path):
    vae = ImageVAE((2, 6), hidden=16, likelihood=likelihood).to(device)
    losses = vae.fit(BARS, steps=150, learning_rate=0.02)
    assert losses[-1] < losses[0] - 4
    assert np.array_equal(vae.interpolate(*BARS, 5)[[0, -1]].round(), BARS)
    save_weights(vae, tmp_path / "vae.npz")
    other = ImageVAE((2, 6), hidden=16, likelihood=likelihood, seed=1)
    load_weights(other, tmp_path / "vae.npz")
    assert np.allclose(other.generate(3), vae.generate(3), atol=1e-4)


def test_the_figures_hold_every_image():
    vae = ImageVAE((2, 6), hidden=4)
    figure = plot_latent_map(vae, BARS, ["$a", "b"], side=3)
    assert figure.axes[0].images[0].get_array().shape == (3 * 2, 3 * 6)
    figure.savefig(io.BytesIO())
    assert plot_images(vae.generate(5), columns=4).axes[0].images[0].get_array().shape == (4, 24)


@pytest.mark.parametrize(
    ("images", "message"),
    [(BARS[:, :1], "shape"), (BARS * 2, "from 0 to 1"), (BARS * np.nan, "must be a number")],
)
def test_wrong_images_are_refused(images, message):
    with pytest.raises(InputError, match=message):
        ImageVAE((2, 6), hidden=4).fit(images)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_mnists_format(pack, tmp_path):
    path = tmp_path / "images.gz"
    path.write_bytes(pack(IDX))
    assert np.array_equal(read_idx(path), np.arange(12).reshape(2, 2, 3))
    for broken in (pack(IDX)[:-5], pack(IDX + b"\0"), pack(b"<html>"), b""):
        path.write_bytes(broken)
        with pytest.raises(InputError, match=r"images\.gz: is"):
            read_idx(path)
