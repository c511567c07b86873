"""Judging a model: likelihoods, the use of z and of the context, and the replies themselves."""

from minivhred.evaluation.likelihood import Score, score

__all__ = ["Score", "score"]
