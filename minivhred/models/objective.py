"""The number that training makes small."""

from minivhred.backend import Array, array_module
from minivhred.layers import Cache, Layer
from minivhred.models.base import Terms


class Objective(Layer):
    """loss = (Σ nll + beta max(Σ KL, free_nats × turns)) / tokens.

    Both terms share one divisor. With beta = 1 and no free nats, the loss is minus the lower bound.
    The free nats are an allowance for the whole batch, so a long turn may use a short one's share.
    """

    def __init__(self, beta: float = 1.0, free_nats: float = 0.0) -> None:
        self.beta = beta
        self.free_nats = free_nats

    def forward(self, terms: Terms, tokens: int) -> tuple[Array, Cache]:
        loss, charged = terms.nll.sum(), None
        if terms.kl is not None:
            kl, allowance = terms.kl.sum(), self.free_nats * len(terms.kl)
            loss = loss + self.beta * array_module(kl).maximum(kl, allowance)
            charged = kl > allowance
        return loss / tokens, Cache(terms=terms, tokens=tokens, charged=charged)

    def backward(self, dloss: Array, cache: Cache) -> Terms:
        nll, kl = cache.terms
        xp = array_module(nll)
        dnll = xp.ones_like(nll) * (dloss / cache.tokens)
        if kl is None:
            return Terms(dnll)
        return Terms(dnll, xp.ones_like(kl) * cache.charged * (self.beta * dloss / cache.tokens))
