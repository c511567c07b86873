"""What a task's check is made of. Each `expect_` raises `Wrong`, with a message for the student."""

import copy
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from minivhred.backend import Array, map_arrays
from minivhred.course.grading.hints import hint_for
from minivhred.gradcheck import GradientReport, check_gradients
from minivhred.gradcheck.trees import argument_names, is_float, leaves
from minivhred.layers import Cell, Layer

RELATIVE, ABSOLUTE = 1e-6, 1e-8  # room for any order of float64 arithmetic
NOT_FINITE = "NaN or infinity"


class Wrong(AssertionError):
    """The answer is wrong. The message says how."""

    hint = ""  # in place of the task's own
    report: GradientReport | None = None  # if a gradient check failed


def expect_output(
    function: Callable[..., Any], arguments: Sequence[Any], expected: Any, name: str = "the result"
) -> None:
    """`function(*arguments)` gives `expected`, and leaves its arguments as they were.

    For several results, `expected` is a dict from their names to their values, in order.
    """
    expect_same(call(function, *arguments), expected, name)


def expect_forward(layer: Any, arguments: Sequence[Any], expected: Any, name: str = "y") -> None:
    """`layer.forward(*arguments)` gives `expected` and a cache."""
    expect_same(forward(layer, *arguments)[0], expected, f"forward's {name}")


def expect_gradients(rng: np.random.Generator, layer: Any, *inputs: Any, **keywords: Any) -> None:
    """The layer passes `check_gradients`, which takes these same arguments."""
    constants = [value for key, value in keywords.items() if key != "directions"]
    returned = backward(layer, *inputs, *constants)
    if not isinstance(layer, Cell):  # which may stack the gradients of its gates
        _expect_one_for_each(returned, layer, inputs)
    report = check_gradients(layer, *inputs, seed=int(rng.integers(2**32)), **keywords)
    if not report.passed:
        wrong = Wrong(report.diagnosis)
        wrong.hint, wrong.report = hint_for(report.findings[0], layer), report
        raise wrong


def expect_same(got: Any, expected: Any, name: str) -> None:
    if isinstance(expected, dict):
        if not _has_parts(got, list(expected.values())):
            wanted = f"({', '.join(expected)}{',' if len(expected) == 1 else ''})"
            raise Wrong(f"Expected the tuple {wanted}, and got {describe(got)}.")
        for item, (key, value) in zip(got, expected.items()):
            expect_same(item, value, key)
        return
    expected = np.asarray(expected, float)
    array = _as_numbers(got)
    if array is None or array.shape != expected.shape:
        found = describe(got if array is None else array)
        raise Wrong(f"Expected {describe(expected)} as {name}, and got {found}.")
    if not np.isfinite(array).all():
        raise Wrong(f"There is {NOT_FINITE} in {name}.")
    if not _close(array, expected):
        raise Wrong(_difference(array, expected, name))


def call(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call it on copies of the arguments, which it must not change."""
    copies = copy.deepcopy(arguments)
    result = function(*copies)
    for name, before, after in zip(argument_names(function, len(copies)), arguments, copies):
        if not _unchanged(before, after):
            raise Wrong(
                f"Your code changes its argument `{name}`, which the caller still needs. "
                "`x -= y` and `x[i] = y` change x itself, and `x = x - y` does not."
            )
    return result


def forward(layer: Any, *arguments: Any) -> tuple[Any, Any]:
    """The layer's output and cache."""
    if not isinstance(layer, Layer):
        raise Wrong(f"{type(layer).__name__} must be a subclass of Layer.")
    both = call(layer.forward, *arguments)  # type: ignore[attr-defined]
    if not (isinstance(both, (tuple, list)) and len(both) == 2):
        raise Wrong(f"forward must return its output and a Cache, and it gave {describe(both)}.")
    return both[0], both[1]


def backward(layer: Any, *arguments: Any) -> Any:
    """Go forward and back once on a copy, so that a crash shows at the student's own line."""
    layer = copy.deepcopy(layer)
    y, cache = forward(layer, *arguments)
    return layer.backward(map_arrays(np.ones_like, y), cache)


def describe(value: Any) -> str:
    if isinstance(value, (np.ndarray, np.number, int, float)):
        return f"an array of shape {np.shape(value)}" if np.ndim(value) else "one number"
    if isinstance(value, (tuple, list)):
        return f"a {type(value).__name__} of {len(value)}"
    return "None (is a `return` missing?)" if value is None else f"a {type(value).__name__}"


def _expect_one_for_each(returned: Any, layer: Any, inputs: Sequence[Any]) -> None:
    """A caller would trip over a gradient too many, which the checker alone lets pass."""
    names = argument_names(layer.forward, len(inputs))
    counts = {f"d{name}": sum(map(is_float, leaves(x))) for name, x in zip(names, inputs)}
    wanted, given = sum(counts.values()), sum(dx is not None for dx in leaves(returned))
    if wanted and given != wanted:
        parts = [name if n == 1 else f"{name} ({n} arrays)" for name, n in counts.items() if n]
        raise Wrong(f"backward must return {' and '.join(parts)}, and gave {describe(returned)}.")


def _has_parts(value: Any, parts: list[Any]) -> bool:
    """Whether it is a tuple or a list of as many, or an array in which they are stacked."""
    stacked = isinstance(value, np.ndarray) and value.ndim == np.ndim(parts[0]) + 1
    return (stacked or isinstance(value, (tuple, list))) and len(value) == len(parts)


def _as_numbers(value: Any) -> Array | None:
    try:
        array = np.asarray(value)
    except ValueError:  # rows of different lengths
        return None
    return array.astype(float) if array.dtype.kind in "biuf" else None


def _close(a: Array, b: Array) -> bool:
    return bool(np.allclose(a, b, RELATIVE, ABSOLUTE))


def _unchanged(before: Any, after: Any) -> bool:
    if isinstance(before, (tuple, list)):
        return len(before) == len(after) and all(map(_unchanged, before, after))
    return not isinstance(before, (np.ndarray, int, str)) or np.array_equal(before, after)


def _difference(got: Array, expected: Array, name: str) -> str:
    """Name the worst entry, and the pattern if there is a simple one."""
    worst = np.unravel_index(np.abs(got - expected).argmax(), got.shape)
    numbers = f"is {got[worst]:.7g}, and should be {expected[worst]:.7g}."
    if got.ndim == 0:
        return f"{name[0].upper() + name[1:] if ' ' in name else name} {numbers}"
    text = f"In {name}, entry {[int(i) for i in worst]} {numbers}"
    if expected[worst] and _close(got, expected * (factor := got[worst] / expected[worst])):
        return f"{text} Every entry is {factor:.4g} times what it should be."
    if _close(got, expected + (offset := got[worst] - expected[worst])):
        return f"{text} Every entry is off by {offset:.4g}."
    wrong = np.count_nonzero(~np.isclose(got, expected, RELATIVE, ABSOLUTE))
    return f"{text} Wrong entries: {wrong} of {got.size}."
