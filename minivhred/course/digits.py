"""Digits that need no download: the fonts that come with matplotlib, bent at random."""

from pathlib import Path

import matplotlib
import matplotlib.path
import numpy as np
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import TextPath
from matplotlib.transforms import Affine2D

from minivhred.backend import Array
from minivhred.errors import require

__all__ = ["draw_digits"]

SIDE = 28  # pixels, as in MNIST
HEIGHT = 19  # pixels, of a digit before it is distorted
MOST_DIGITS = 200_000
FONTS = (
    "DejaVuSans",
    "DejaVuSans-Bold",
    "DejaVuSansMono",
    "DejaVuSerif",
    "STIXGeneral",
    "STIXGeneralBol",
    "cmss10",
    "cmtt10",
)


def draw_digits(count: int = 10_000, seed: int = 0) -> tuple[Array, Array]:
    """Images (count, 28, 28), from 0 for paper to 1 for ink, and the digit (count,) in each."""
    require({f"The count of digits must be from 1 to {MOST_DIGITS:,}": 1 <= count <= MOST_DIGITS})
    rng = np.random.default_rng(seed)
    outlines = [[_outline(digit, font) for font in FONTS] for digit in range(10)]
    labels = rng.integers(10, size=count)
    images = np.empty((count, SIDE, SIDE), np.float32)
    renderer = RendererAgg(SIDE, SIDE, dpi=72)  # a point is then a pixel
    pen = renderer.new_gc()
    pen.set_snap(False)
    for image, digit in zip(images, labels):
        outline = outlines[digit][rng.integers(len(FONTS))]
        pen.set_linewidth(rng.uniform(0.2, 1.0))  # drawn around the outline, it thickens the ink
        renderer.clear()
        renderer.draw_path(pen, _bend(outline, rng), _placement(rng), rgbFace=(0, 0, 0))
        image[...] = np.asarray(renderer.buffer_rgba())[..., 3] / 255
    return images, labels


def _outline(digit: int, font: str) -> matplotlib.path.Path:
    """The digit's outline, centred on the origin and one unit tall."""
    file = Path(matplotlib.get_data_path(), "fonts", "ttf", f"{font}.ttf")
    outline = TextPath((0, 0), str(digit), prop=FontProperties(fname=file))
    box = outline.get_extents()
    x, y = box.get_points().mean(axis=0)
    return outline.transformed(Affine2D().translate(-x, -y).scale(1 / box.height))


def _bend(outline: matplotlib.path.Path, rng: np.random.Generator) -> matplotlib.path.Path:
    """Move the points by a long wave in each direction, as an unsteady hand would."""
    points = np.asarray(outline.vertices)
    phase = points @ rng.normal(0, 3, (2, 2)) + rng.uniform(0, 2 * np.pi, 2)
    return matplotlib.path.Path(points + 0.03 * np.sin(phase), outline.codes)


def _placement(rng: np.random.Generator) -> Affine2D:
    """A random size, slant, turn and shift."""
    return (
        Affine2D()
        .scale(HEIGHT * rng.uniform(0.85, 1.15), HEIGHT * rng.uniform(0.92, 1.08))
        .skew_deg(rng.uniform(-8, 14), 0)
        .rotate_deg(rng.uniform(-7, 7))
        .translate(*(SIDE / 2 + rng.uniform(-0.7, 0.7, 2)))
    )
