"""Turning gradients into steps."""

from collections.abc import Iterable, Mapping

from minivhred.backend import Array, array_module, in_blocks
from minivhred.layers import Parameter


def gradient_norm(parameters: Iterable[Parameter]) -> Array:
    """The length of all the gradients, taken as one vector. It stays on their device."""
    flat = [parameter.grad.reshape(-1) for parameter in parameters]
    return array_module(flat[0]).sqrt(sum(grad @ grad for grad in flat))


def clip_gradients(parameters: Iterable[Parameter], norm: float, limit: float) -> None:
    """Shorten that vector from `norm` to at most `limit`, keeping its direction."""
    if norm > limit:
        for parameter in parameters:
            parameter.grad *= limit / norm


def decay_weights(parameters: Iterable[Parameter], share: float) -> None:
    """Shrink each matrix by that share, as in AdamW. What no gradient renews fades away."""
    for parameter in parameters:
        if share and parameter.value.ndim > 1:
            parameter.value *= 1 - share


class SGD:
    """value -= rate * grad."""

    def __init__(self, parameters: Mapping[str, Parameter]) -> None:
        self.parameters = dict(parameters)
        self.steps = 0

    def step(self, rate: float) -> None:
        self.steps += 1
        for parameter in self.parameters.values():
            parameter.value -= rate * parameter.grad

    def arrays(self) -> dict[str, Array]:
        """What the optimizer remembers, by name."""
        return {}


class Adam(SGD):
    """Kingma and Ba, 2015: the running mean of the gradient, over its running size."""

    def __init__(
        self,
        parameters: Mapping[str, Parameter],
        beta1: float = 0.9,
        beta2: float = 0.99,
        eps: float = 1e-8,
    ) -> None:
        super().__init__(parameters)
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.m = {name: array_module(p.grad).zeros_like(p.grad) for name, p in parameters.items()}
        self.v = {name: m.copy() for name, m in self.m.items()}

    def step(self, rate: float) -> None:
        self.steps += 1
        # m and v are sums in which each older gradient counts for less: 1, beta, beta², ...
        # Dividing by the total of those weights gives the paper's bias-corrected means.
        m_total = (1 - self.beta1**self.steps) / (1 - self.beta1)
        v_total = (1 - self.beta2**self.steps) / (1 - self.beta2)
        for name, parameter in self.parameters.items():
            xp = array_module(parameter.value)
            arrays = parameter.value, parameter.grad, self.m[name], self.v[name]
            for value, grad, m, v in in_blocks(*arrays):
                m *= self.beta1
                m += grad
                v *= self.beta2
                v += xp.square(grad)
                size = xp.sqrt(v)
                size += self.eps * v_total**0.5
                change = xp.divide(m, size, out=size)
                change *= rate * v_total**0.5 / m_total
                value -= change
        if self.steps % 100 == 0:
            self._flush()

    def arrays(self) -> dict[str, Array]:
        return {f"m.{k}": m for k, m in self.m.items()} | {f"v.{k}": v for k, v in self.v.items()}

    def _flush(self) -> None:
        """A rare word's sums decay toward subnormal numbers, on which a CPU is very slow."""
        for x in self.arrays().values():
            x *= abs(x) > 1e-30


OPTIMIZERS: dict[str, type[SGD]] = {"adam": Adam, "sgd": SGD}
