"""A gradient check as numbers, from which the page draws its heat maps."""

from typing import Any

import numpy as np

from minivhred.backend import Array
from minivhred.gradcheck import GradientReport


def picture(report: GradientReport | None) -> dict[str, Any] | None:
    if report is None or not report.comparisons:
        return None
    shown = report.most_telling()
    return {
        "label": shown.label,
        "projected": shown.projected,
        "blocks": shown.blocks,
        "analytic": _rows(shown.analytic),
        "numerical": _rows(shown.numerical),
        "errors": [[c.label, c.error, c.passed] for c in report.comparisons],
    }


def _rows(x: Array) -> list[list[float | None]]:
    """JSON has no NaN."""
    rows: Any = np.atleast_1d(x).reshape(-1, np.atleast_1d(x).shape[-1]) if np.size(x) else []
    return [[float(entry) if np.isfinite(entry) else None for entry in row] for row in rows]
