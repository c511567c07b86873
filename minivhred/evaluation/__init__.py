"""Judging a model: likelihoods, the use of z and of the context, and the replies themselves."""

from minivhred.evaluation.kneser_ney import KneserNey
from minivhred.evaluation.likelihood import Score, score

__all__ = ["KneserNey", "Score", "score"]
