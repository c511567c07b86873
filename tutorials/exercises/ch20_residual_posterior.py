"""Implement a VHRED whose posterior is a correction of its prior, forward and backward.

The posterior head still reads [c; e], and returns a Gaussian pair of (U, Z) arrays. But now its
`mean` is a shift, delta_m, and its `variance`, which is always positive, is a ratio:

    m_q = m_p + delta_m
    v_q = v_p ⊙ ratio

All else is as in VHRED: z is drawn from q, and the KL is that from q to p. The parts go forward
like this, and each `backward` is as in ch12_vhred_backward.py:

    self.encoder.forward(batch.turns, noise.encoder)    gives (h, e) and a cache
    self.context.forward(e, batch.dialogues)            gives c and a cache
    self.prior.forward(x), self.posterior.forward(x)    give a Gaussian and a cache
    self.kl.forward(q, p)                               gives kl and a cache
    self.sample.forward(q, noise.eps)                   gives z and a cache
    self.decoder.forward(u, batch, noise)               gives nll and a cache

`forward` returns Terms(nll, kl) and a Cache. `backward` gets `dterms.nll` (U,) and `dterms.kl`
(U, Z), and returns nothing. H is `self.context.size`.
"""

import numpy as np

from minivhred.layers import Cache, Gaussian
from minivhred.models import VHRED, Terms


class ResidualVHRED(VHRED):
    def forward(self, batch, noise):
        raise NotImplementedError  # your code here

    def backward(self, dterms, cache):
        raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch20_residual_posterior.py
# Do not leave the work to the library's VHRED.
# The grader skips this file until you change it. 47e26c98
