"""The tasks of chapter 19. They need no PyTorch."""

from itertools import permutations
from typing import Any

import numpy as np

from minivhred.course.grading.expect import expect_output, expect_same
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng
from minivhred.languages import _
from minivhred.layers import GRUCell


@task("A transpose is not a reshape. For each of PyTorch's gates, ask where it is in `gates`.")
def ch19_gru_layout(rng: Rng, to_pytorch: Any) -> None:
    shapes = {"weight_ih": (2, 4), "weight_hh": (2, 2), "bias_ih": (2,), "bias_hh": (2,)}
    for gates in permutations(GRUCell.gates):
        given, expected = [], {}
        for name, shape in shapes.items():
            blocks = {gate: rng.normal(size=shape) for gate in GRUCell.gates}
            given.append(np.hstack([blocks[gate].T for gate in gates]))
            expected[name] = np.concatenate(list(blocks.values()))
        expect_output(to_pytorch, (*given, gates), expected)


@task(
    "Go through the records in reverse, and skip one whose result has no gradient. Add the "
    "gradients of a value that is used again, but not with +=, since two may share one array.",
    variant=True,
)
def ch19_autograd(rng: Rng, gradient: Any) -> None:
    a, b = rng.normal(size=(2, 4))
    square, product = a * a, a * b
    inner = square + product
    outer = inner + square
    records = [  # loss = Σ (2a² + ab) b
        ("square", ("a", "a"), lambda d: (d * a, d * a)),
        ("product", ("a", "b"), lambda d: (d * b, d * a)),
        ("unused", ("product",), lambda d: (-d,)),
        ("inner", ("square", "product"), lambda d: (d, d)),
        ("outer", ("inner", "square"), lambda d: (d, d)),
        ("scaled", ("outer", "b"), lambda d: (d * b, d * outer)),
        ("loss", ("scaled",), lambda d: (d * np.ones(4),)),
        ("printed", ("loss",), lambda d: (2 * d,)),
    ]
    for name, expected in [("inner", b), ("b", 2 * a * (a + b)), ("a", (4 * a + b) * b)]:
        label = _("the gradient of {name}").format(name=name)
        expect_same(gradient(list(records), name), expected, label)
