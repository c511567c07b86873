"""Implement REINFORCE with a baseline that adds no bias.

Each of N contexts has its own Q, the softmax of its row of `logits` (N, V). `drawn` (N, K) holds K
independent draws from each Q, with K at least 2, and `f` (N, K) holds their values.

A draw's baseline is the mean f of the *other* draws for the same context. Return the estimate of
the gradient of each context's E_Q[f] with respect to its logits, averaged over its K draws: (N, V).
"""

import numpy as np

from minivhred.layers import softmax


def reinforce(logits, drawn, f):
    raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch18_leave_one_out.py
# The grader skips this file until you change it. a6704e78
