"""The tasks of chapter 18."""

import math
from typing import Any

import numpy as np

from minivhred.course.grading.expect import expect_output
from minivhred.course.grading.task import task
from minivhred.course.tasks.common import Rng, entries
from minivhred.languages import _


@task("Q is a softmax. Of what? Subtract the largest before exp, and give it back to log Z.")
def ch18_tuned_optimum(rng: Rng, optimum: Any) -> None:
    for beta, level in [(rng.uniform(1.5, 3), 0), (rng.uniform(0.01, 0.03), 40)]:
        reference, best = rng.dirichlet(np.full(5, 3), 2)
        log_total = rng.normal() + level / beta
        reward = beta * (np.log(best / reference) + log_total)  # the one whose optimum is `best`
        expected = {"Q": best, "log Z": log_total}
        expect_output(optimum, (np.log(reference), reward, beta), expected)


@task(
    "Each draw has its own baseline, from K - 1 values. We want the gradient of E[f], not of a "
    "loss, and one choice may be drawn twice.",
    variant=True,
)
def ch18_leave_one_out(rng: Rng, reinforce: Any) -> None:
    for K in (5, 2):
        logits, f = rng.normal(size=(3, 4)), rng.normal(2, 1, (3, K))
        drawn = np.array([rng.permutation(np.arange(K) % 4) for _row in range(3)])
        expected = entries((3, 4), lambda n, v, x=drawn, f=f: _by_pairs(x[n] == v, f[n]))
        expect_output(reinforce, (logits, drawn, f), expected, _("the gradient"))


def _by_pairs(chosen: Any, f: Any) -> float:
    """Each pair of draws votes for its better one. The probabilities cancel within a pair."""
    pairs = [(i, j) for i in range(len(f)) for j in range(len(f)) if i != j]
    return math.fsum(f[i] - f[j] for i, j in pairs if chosen[i]) / len(pairs)
