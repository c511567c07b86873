"""Whether this machine is ready for the course. A missing optional part is advice, no failure."""

import importlib.metadata
import importlib.util
import os
import platform
import time
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from minivhred.backend import INSTALL_CUPY, device_module
from minivhred.errors import InputError
from minivhred.gradcheck import check_gradients
from minivhred.layers import GRUCell, Recurrent
from minivhred.packing import Packing

PRODUCT_SIZE = 512
SLOW_GFLOPS = 5  # an optimized BLAS gives tens, even on one old core
REINSTALL_NUMPY = "Run: pip install --force-reinstall numpy"


class Check(NamedTuple):
    part: str
    status: Literal["ok", "advice", "failed"]
    detail: str  # what was found, and the remedy if one is needed


def examine_machine() -> Iterator[Check]:
    """One check for each part. A part that crashes does not hide the rest."""
    needed: dict[str, Callable[[], str]] = {"Python": _python, "NumPy": _numpy, "Figures": _figures}
    optional: dict[str, Callable[[], str]] = {
        "BLAS": _blas,
        "Japanese font": _japanese_font,
        "Jupyter": _jupyter,
        "Chit-Chat": _chitchat,
        "GPU": _gpu,
    }
    for part, examine in (needed | optional).items():
        try:
            yield Check(part, "ok", examine())
        except Exception as fault:
            detail = str(fault) if isinstance(fault, InputError) else repr(fault)
            yield Check(part, "failed" if part in needed else "advice", detail)


def _python() -> str:
    system = f"{platform.system()} {platform.machine()}"
    return f"{platform.python_version()} on {system}, with {os.cpu_count()} processors"


def _numpy() -> str:
    if int(np.__version__.split(".")[0]) < 2:
        raise InputError(f"{np.__version__} is too old. Run: pip install --upgrade numpy")
    a, b = np.random.default_rng(0).integers(-9, 9, (2, 100, 100))
    # Integers do not go through the BLAS, and these are small enough to be exact as floats.
    exact = all(np.array_equal(a.astype(kind) @ b.astype(kind), a @ b) for kind in ("f4", "f8"))
    if not (exact and _gradients_pass("cpu")):
        raise InputError(f"{np.__version__} computes wrong results here. {REINSTALL_NUMPY}")
    return f"{np.__version__}; products are exact, and a gradient check passes"


def _blas() -> str:
    blas = np.show_config(mode="dicts").get("Build Dependencies", {}).get("blas", {})
    x, seconds = np.ones((PRODUCT_SIZE, PRODUCT_SIZE), np.float32), []
    for _ in range(10):
        start = time.perf_counter()
        x @ x
        seconds.append(time.perf_counter() - start)
    gflops = 2 * PRODUCT_SIZE**3 / min(seconds) / 1e9
    found = f"{blas.get('name', 'unknown')}, at {gflops:.0f} GFLOPS"
    if gflops < SLOW_GFLOPS:
        raise InputError(f"{found}, is slow. Close other programs. If it stays: {REINSTALL_NUMPY}")
    return found


def _figures() -> str:
    import matplotlib
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    from minivhred.plots import new_figure

    figure = new_figure()
    figure.suptitle(r"text and $\sqrt{maths}$")
    FigureCanvasAgg(figure).draw()
    return f"matplotlib {matplotlib.__version__} draws text and maths"


def _japanese_font() -> str:
    _require("The chapters' figures need it", matplotlib_fontja="matplotlib-fontja")
    import matplotlib_fontja
    from matplotlib.ft2font import FT2Font

    font = FT2Font(matplotlib_fontja.get_font_ttf_path())
    if not all(font.get_char_index(ord(character)) for character in "インコの写真だね"):
        raise InputError("It lacks some characters. Run: pip install -U matplotlib-fontja")
    return font.family_name


def _jupyter() -> str:
    _require("The chapters open in it", jupyterlab="jupyterlab", ipykernel="ipykernel")
    return f"JupyterLab {importlib.metadata.version('jupyterlab')}"


def _chitchat() -> str:
    _require("Chapter 14 reads it", chitchat_dataset="chitchat-dataset")
    return "installed, so chapter 14 runs offline"


def _gpu() -> str:
    if importlib.util.find_spec("cupy") is None:
        raise InputError(f"No chapter needs one. For an NVIDIA GPU, run {INSTALL_CUPY}")
    cupy = device_module("cuda")
    if not _gradients_pass("cuda"):
        raise InputError('A gradient check fails on it. Keep DEVICE = "cpu".')
    return f"CuPy {cupy.__version__} runs a kernel, and passes a gradient check"


def _require(reason: str, **packages: str) -> None:
    """`packages` gives the name to install for each name to import."""
    missing = [name for module, name in packages.items() if not importlib.util.find_spec(module)]
    if missing:
        raise InputError(f"Not installed. {reason}. Run: pip install {' '.join(missing)}")


def _gradients_pass(device: str) -> bool:
    rng = np.random.default_rng(0)
    rnn, x = Recurrent(GRUCell(), 2, 3, rng), rng.normal(size=(5, 2))
    return check_gradients(rnn, x, Packing.of([3, 2]), device=device).passed
