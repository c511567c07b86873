"""NumPy or CuPy. Code asks an array for its module, so one source runs on either device."""

import dataclasses
import importlib
import sys
import warnings
from collections.abc import Callable
from types import ModuleType, SimpleNamespace
from typing import Any, TypeAlias, TypeVar

import numpy as np

from minivhred.errors import InputError

__all__ = ["array_module", "device_module", "to_device", "to_host"]

Array: TypeAlias = Any  # a numpy.ndarray or a cupy.ndarray
Tree = TypeVar("Tree")  # an array, or tuples, lists, dicts and records that hold arrays

DEVICES = ("cpu", "cuda")
ALIGNMENT = 256  # bytes; what the GPU's own allocator gives
BLOCK_BYTES = 256 * 1024  # fits in a processor core's own cache
FEW_ROWS = 6
INSTALL_CUPY = '`pip install "cupy-cuda12x[ctk]"` (13x for CUDA 13)'
FALSE_WARNING = ".* encountered in (matmul|dot)"


def is_array(x: Any) -> bool:
    return isinstance(x, (np.ndarray, getattr(sys.modules.get("cupy"), "ndarray", np.ndarray)))


def array_module(x: Array) -> ModuleType:
    """`numpy` for an array on the host, `cupy` for one on the GPU."""
    if isinstance(x, (np.ndarray, np.generic)):
        return np
    if not is_array(x):
        raise TypeError(f"Expected a NumPy or CuPy array, and got {type(x).__name__}.")
    return sys.modules["cupy"]


def device_module(device: str) -> ModuleType:
    """The array module for "cpu" or "cuda", or an error that says what is missing."""
    if device not in DEVICES:
        raise InputError(f"There is no device {device!r}. Choose cpu or cuda.")
    if device == "cpu":
        return np
    try:
        cupy = importlib.import_module("cupy")
    except ImportError as error:
        raise InputError(
            f"The cuda device needs CuPy, which is not installed. Run {INSTALL_CUPY}, "
            "or use --device cpu."
        ) from error
    try:
        if cupy.cuda.runtime.getDeviceCount() == 0:
            raise RuntimeError("no device is visible")
    except RuntimeError as error:
        raise InputError(
            f"CuPy finds no usable NVIDIA GPU ({error}). Check the driver with `nvidia-smi`, "
            "or use --device cpu."
        ) from error
    try:  # counting devices needs only the driver. These need the compiler and cuBLAS too
        x = cupy.ones((2, 2), np.float32)
        (cupy.tanh(x) @ x).get()
    except Exception as error:
        raise InputError(
            f"CuPy finds a GPU, but cannot compute on it ({error}). For CUDA's libraries, run "
            f"{INSTALL_CUPY}. Or use --device cpu."
        ) from error
    return cupy


def warns_falsely(platform: str = sys.platform, version: str = np.__version__) -> bool:
    """On macOS, NumPy before 2.4 reports overflows in products that are finite and right."""
    return platform == "darwin" and np.lib.NumpyVersion(version) < "2.4.0"


if warns_falsely():
    warnings.filterwarnings("ignore", FALSE_WARNING, RuntimeWarning)


def as_rows(x: Array) -> Array:
    """(..., D) -> (N, D): every axis but the last becomes part of the batch."""
    return x.reshape(-1, x.shape[-1])


def product(x: Array, W: Array) -> Array:
    """x @ W, for an x that may have only a few rows, as a beam has.

    The CPU's routine first copies W into a layout of its own. For a few rows that costs more than
    the arithmetic, so they go one at a time.
    """
    if len(x) <= FEW_ROWS and array_module(x) is np:
        return (x[:, None] @ W)[:, 0]
    return x @ W


def row_blocks(x: Array) -> list[slice]:
    """Slices of x's rows, each small enough to stay in the cache through several passes.

    A GPU prefers one large job, so there it is a single slice.
    """
    if array_module(x) is not np:
        return [slice(None)]
    rows = max(1, BLOCK_BYTES * len(x) // x.nbytes)
    return [slice(start, start + rows) for start in range(0, len(x), rows)]


def in_blocks(*arrays: Array) -> list[tuple[Array, ...]]:
    """The same `row_blocks` of each array, as views."""
    blocks = row_blocks(arrays[0])
    return [tuple(x[rows] for x in arrays) for rows in blocks] if len(blocks) > 1 else [arrays]


def to_host(x: Array) -> Array:
    """The array as a NumPy array. For an array on the GPU, this waits for the device."""
    return x if array_module(x) is np else x.get()


def to_device(tree: Tree, xp: ModuleType) -> Tree:
    """Move `tree`'s arrays from the host to the device of the module `xp`.

    Each transfer has a fixed cost, so the arrays travel together, as one block of bytes.
    """
    if xp is np:
        return tree
    arrays = {id(x): x for x in arrays_in(tree)}
    starts = np.cumsum([0] + [x.nbytes + -x.nbytes % ALIGNMENT for x in arrays.values()]).tolist()
    spans = {key: slice(at, at + x.nbytes) for (key, x), at in zip(arrays.items(), starts)}
    block = np.zeros(starts[-1], np.uint8)
    for key, x in arrays.items():
        block[spans[key]] = np.frombuffer(x.tobytes(), np.uint8)
    moved = xp.asarray(block)
    return map_arrays(lambda x: moved[spans[id(x)]].view(x.dtype).reshape(x.shape), tree)


def arrays_in(tree: Any) -> list[Array]:
    found: list[Array] = []
    map_arrays(lambda x: found.append(x) or x, tree)  # type: ignore[func-returns-value]
    return found


def take_rows(tree: Tree, rows: Array) -> Tree:
    """Those rows of every array in `tree`. `rows` is on the host."""
    index = array_module(arrays_in(tree)[0]).asarray(rows)
    return map_arrays(lambda x: x[index], tree)


def map_arrays(function: Callable[[Array], Array], tree: Any) -> Any:
    """A copy of `tree` with `function` applied to each array in it."""
    if is_array(tree):
        return function(tree)
    if isinstance(tree, (tuple, list)):
        items = [map_arrays(function, item) for item in tree]
        return type(tree)(*items) if hasattr(tree, "_fields") else type(tree)(items)
    if isinstance(tree, dict):
        return {key: map_arrays(function, item) for key, item in tree.items()}
    if isinstance(tree, SimpleNamespace):
        return type(tree)(**map_arrays(function, vars(tree)))
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        fields = {name: map_arrays(function, value) for name, value in vars(tree).items()}
        return dataclasses.replace(tree, **fields)
    return tree
