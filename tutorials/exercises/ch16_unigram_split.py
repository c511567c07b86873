"""Implement the encoder of a unigram tokenizer, which has no merges.

`tokens` is a list of different strings, and `nll[i]` is the negative log-probability of tokens[i].
A text can be cut into tokens in many ways. The cost of a way is the sum of its tokens' nll.

Return the ids of the cheapest way, as a list in reading order. Every character of `text` is a
token, so there is always a way. The text may be empty, or have 200 characters, and then there are
far too many ways to try them all.
"""


def split(text, tokens, nll):
    raise NotImplementedError  # your code here


# To check your answer: minivhred grade ch16_unigram_split.py
# The grader skips this file until you change it. 87dd5059
