"""A VAE for any array of images: training, sampling, interpolation and the latent map."""

import math
from collections.abc import Iterator
from statistics import NormalDist

import numpy as np

from minivhred.backend import Array, array_module, to_host
from minivhred.course.fitting import fit
from minivhred.errors import InputError, require
from minivhred.layers import BernoulliNLL, Chain, GaussianHead, GaussianNLL, Linear, Tanh
from minivhred.models import VAE

__all__ = ["ImageVAE"]

BATCH_SIZE = 128
MOST_WEIGHTS = 50_000_000  # in one layer
LARGEST_PIXEL = 100  # far larger inputs would pin every tanh at ±1


class ImageVAE(VAE):
    """Images are host arrays (N, *shape): floats, or uint8, which is read as 0 to 1."""

    def __init__(
        self,
        shape: tuple[int, ...] = (28, 28),
        latent: int = 2,
        hidden: int = 192,
        likelihood: str = "bernoulli",
        seed: int = 0,
    ) -> None:
        pixels, rng = math.prod(shape), np.random.default_rng(seed)
        require(
            {
                "The likelihood must be bernoulli or gaussian": likelihood
                in ("bernoulli", "gaussian"),
                "Every size must be 1 or more": min(latent, hidden, *shape) >= 1,
                f"A layer may have {MOST_WEIGHTS:,} weights. Shrink the images or `hidden`": (
                    hidden * max(pixels, hidden, latent) <= MOST_WEIGHTS
                ),
            }
        )
        body = Linear(latent, hidden, rng), Tanh(), Linear(hidden, hidden, rng), Tanh()
        super().__init__(
            GaussianHead(pixels, hidden, latent, rng),
            Chain(*body, Linear(hidden, pixels, rng)),
            BernoulliNLL() if likelihood == "bernoulli" else GaussianNLL(),
        )
        self.shape = tuple(shape)

    def fit(
        self, images: Array, steps: int = 3000, learning_rate: float = 0.004, seed: int = 0
    ) -> list[float]:
        """Train, and return each step's loss: minus the lower bound, in nats an image."""
        x, rng = self._rows(images), np.random.default_rng(seed)

        def batches() -> Iterator[tuple[Array, Array]]:
            while True:
                eps = rng.standard_normal((BATCH_SIZE, self.latent)).astype(x.dtype)
                yield x[rng.integers(len(x), size=BATCH_SIZE)], eps

        return fit(self, batches(), steps, learning_rate)

    def locate(self, images: Array) -> Array:
        """(N, *shape) -> (N, Z): the mean of each image's posterior."""
        return to_host(self.posterior.forward(self._on_device(self._rows(images)))[0].mean)

    def draw(self, z: Array) -> Array:
        """(..., Z) -> (..., *shape): the mean image for each z."""
        z = np.asarray(z)
        require(
            {
                f"Give one z or more, of size {self.latent}": z.size > 0
                and z.shape[-1:] == (self.latent,)
            }
        )
        x = self.decode(self._on_device(z.reshape(-1, z.shape[-1])))
        return to_host(x).reshape(*z.shape[:-1], *self.shape)

    def generate(self, count: int, seed: int = 0) -> Array:
        """(count, *shape): new images, each from a z drawn from the prior."""
        return self.draw(np.random.default_rng(seed).standard_normal((count, self.latent)))

    def interpolate(self, first: Array, last: Array, count: int = 10) -> Array:
        """(count, *shape): images along the straight line between two images' z."""
        start, end = (self.locate([image])[0] for image in (first, last))
        return self.draw(np.linspace(start, end, count))

    def latent_map(self, side: int = 15) -> Array:
        """(side, side, *shape): z₁ grows rightward and z₂ upward, in equal steps of probability."""
        require({"The latent map needs a VAE with latent=2": self.latent == 2})
        ticks = [NormalDist().inv_cdf((i + 0.5) / side) for i in range(side)]
        return self.draw(np.stack(np.meshgrid(ticks, ticks[::-1]), axis=-1))

    def _rows(self, images: Array) -> Array:
        """(N, *shape) -> (N, D), checked, in the model's own float type."""
        try:
            images = np.asarray(images)
            x = images.astype(self.posterior.mean.W.value.dtype)
        except (TypeError, ValueError) as error:
            raise InputError(f"Each image must be numbers in the shape {self.shape}.") from error
        if images.dtype == np.uint8:
            x /= 255
        require(
            {
                f"This VAE takes one or more images of shape {self.shape}, in one array, and not "
                f"an array of shape {x.shape}": x.shape[1:] == self.shape and x.size > 0,
                f"Every pixel must be a number within ±{LARGEST_PIXEL}. Rescale them to about 0 to "
                "1": bool((abs(x) <= LARGEST_PIXEL).all()),
                "A Bernoulli decoder needs pixels from 0 to 1. Rescale them, or choose "
                'likelihood="gaussian"': isinstance(self.likelihood, GaussianNLL)
                or bool(((x >= 0) & (x <= 1)).all()),
            }
        )
        return x.reshape(len(x), -1)

    def _on_device(self, x: Array) -> Array:
        weights = self.posterior.mean.W.value
        return array_module(weights).asarray(x, weights.dtype)
