"""最大値プーリングの順伝播と逆伝播を実装してください。

系列の要約の各要素は、状態の同じ要素が全ステップを通じてとった最大値です。

    e[j] = max_t h_t[j]

h (N, H) は、S = len(packing) 本の系列の状態をパッキングしたものです。
行 n は系列 `packing.sequence[n]` に属します。同点はないものとします。

`forward` は e (S, H) とCacheを返します。`backward` は de (S, H) を受け取り、
dh (N, H) を返します。
"""

import numpy as np

from minivhred.layers import Cache, Layer


class MaxPooling(Layer):
    def forward(self, h, packing):
        raise NotImplementedError  # your code here

    def backward(self, de, cache):
        raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch06_max_pooling.py
# The grader skips this file until you change it. a63f7f1f
