"""Implement the encoder of byte-pair encoding, for one piece of text.

`ids` is a list of bytes, each from 0 to 255. `merges` is a list of pairs of ids, in the order in
which they were learned. Merge number i, counted from 0, joins its pair into the new id 256 + i,
wherever the pair stands. Where two places overlap, as in 7 7 7, the left one is joined.

Return the list of ids after all the merges.
"""


def encode(ids, merges):
    raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch16_bpe_encode.py
# Do not leave the work to the library's apply_merges.
# The grader skips this file until you change it. 44fc0241
