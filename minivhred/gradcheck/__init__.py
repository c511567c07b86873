"""The gradient checker. Point `check_gradients` at any layer, your own too."""

from minivhred.gradcheck.checker import Comparison, GradientReport, check_gradients

__all__ = ["Comparison", "GradientReport", "check_gradients"]
