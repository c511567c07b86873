"""Say where in the source a value is used, in the names that its author chose."""

import linecache
import re
from pathlib import Path
from types import FrameType
from typing import Any

import numpy as np

from minivhred.gradcheck.trees import is_float, named_leaves
from minivhred.languages import N_, _

OPERATIONS = {
    "add": N_("addition"),
    "add.reduce": N_("sum"),
    "subtract": N_("subtraction"),
    "multiply": N_("product"),
    "matmul": N_("matrix product"),
    "divide": N_("division"),
}


def describe_use(value: Any, operation: str, frames: list[FrameType], layer: Any) -> str:
    """Such as "memory in `scores = q @ memory.T`". `frames` begins with the innermost."""
    frames = [frame for frame in frames if "numpy" not in Path(frame.f_code.co_filename).parts]
    methods = [frame for frame in frames if frame.f_locals.get("self") is layer]
    operation = _(OPERATIONS[operation]) if operation in OPERATIONS else operation
    for frame in methods[:1] + frames[:1]:  # the layer's own line, or else a helper function's
        line = source_line(frame)
        variables = {name: p.value for name, p in layer.parameters().items()} | {**frame.f_locals}
        for variable, tree in variables.items():
            mentions = len(re.findall(rf"\b{re.escape(variable)}\b", line.split(" = ", 1)[-1]))
            for name, x in [(variable, tree), *named_leaves(tree, variable)] if mentions else []:
                if x is value or _same_memory(x, value):
                    into = _("{name} into the {operation} in {line}")
                    use = into if mentions > 1 else _("{name} in {line}")
                    return use.format(name=name, operation=operation, line=line)
    use = _("an operand of the {operation} in {line}")
    return use.format(operation=operation, line=source_line(frames[0]))


def source_line(frame: FrameType) -> str:
    line = linecache.getline(frame.f_code.co_filename, frame.f_lineno).split("  #")[0].strip()
    place = _("line {number} of {function}")
    return (
        f"`{line}`" if line else place.format(number=frame.f_lineno, function=frame.f_code.co_name)
    )


def _same_memory(a: Any, b: Any) -> bool:
    return is_float(a) and is_float(b) and np.shares_memory(np.asarray(a), np.asarray(b))
