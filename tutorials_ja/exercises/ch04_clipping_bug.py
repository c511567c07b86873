"""勾配クリッピングのバグを見つけてください。

すべての勾配をまとめて、1本の長いベクトルとみなします。
その長さが `limit` を超えていたら、向きを保ったまま、その長さまで縮めます。
超えていなければ、そのままにします。

`grads` は、任意の形状の配列を並べたリストです。新しい配列のリストを返してください。
間違いは1行です。
"""

import numpy as np


def clip(grads, limit):
    lengths = np.array([np.linalg.norm(grad) for grad in grads])
    norm = lengths.sum()
    scale = limit / max(norm, limit)
    return [scale * grad for grad in grads]


# To check your answer: minivhred grade ch04_clipping_bug.py
# Do not leave the work to the library's clip_gradients.
# The grader skips this file until you change it. c90ec263
