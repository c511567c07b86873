"""The tasks of chapter 20."""

from typing import Any

import numpy as np

from minivhred import layers, models
from minivhred.course.grading.expect import Wrong, expect_forward, expect_gradients
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng, entries
from minivhred.course.tasks.latent import small_vhred
from minivhred.languages import _


@task(
    "Draw the map of your forward pass, and count the uses of each value again. Which one has "
    "gained a use? And in a product, each factor's gradient needs the other factor.",
    models.VHRED.backward,
    variant=True,
)
def ch20_residual_posterior(rng: Rng, ResidualVHRED: Any) -> None:
    real, batch = small_vhred(rng, layers.TanhCell())
    noise = real.to(dtype=np.float64).draw_noise(batch, rng)
    model = ResidualVHRED(real.encoder, real.context, real.prior, real.posterior, real.decoder)
    if real.parameters().keys() - model.parameters().keys():
        raise Wrong(_("The model must keep all of VHRED's parts."))
    (c, p, head), cache = real.forward_to_z(batch, noise)
    q = layers.Gaussian(
        entries(p.mean.shape, lambda *at: p.mean[at] + head.mean[at]),
        entries(p.mean.shape, lambda *at: p.variance[at] * head.variance[at]),
    )
    terms, _cache = real.forward_from_z((c, p, q), cache, batch, noise)
    expect_forward(model, (batch, noise), terms._asdict())
    expect_gradients(rng, model, batch, noise, directions=3)
