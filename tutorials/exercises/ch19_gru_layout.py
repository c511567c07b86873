"""Move a GRU's weights to PyTorch's layout, with NumPy alone.

Wx (D, 3H), Wh (H, 3H), bx (3H,) and bh (3H,) are used as in the book: x Wx + bx and h Wh + bh.
But they come from another program, and `gates` gives the order of their three blocks, such as
("update", "reset", "candidate").

PyTorch computes x weight_ihᵀ + bias_ih and h weight_hhᵀ + bias_hh, and its order is reset, update,
candidate. Return weight_ih, weight_hh, bias_ih and bias_hh.
"""

import numpy as np


def to_pytorch(Wx, Wh, bx, bh, gates):
    raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch19_gru_layout.py
# The grader skips this file until you change it. 76fb1f91
