"""The package's shape, as docs/architecture.md gives it."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import minivhred

ROOT = Path(minivhred.__file__).parent
FLOORS = [
    ["errors", "symbols", "backend", "packing", "batch", "batching"],
    ["layers", "corpus"],
    ["models"],
    ["decoding", "runs", "gradcheck", "vectors"],
    ["evaluation", "plots"],
    ["training"],
    ["course", "report"],
    ["cli"],
]
FLOOR_OF = {name: floor for floor, names in enumerate(FLOORS) for name in names}


@pytest.mark.parametrize(
    "part", sorted(path.stem for path in ROOT.glob("[a-z]*") if path.name != "py.typed")
)
def test_imports_point_down(part):
    for file in [*ROOT.glob(f"{part}.py"), *ROOT.glob(f"{part}/**/*.py")]:
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
            if isinstance(node, ast.ImportFrom) and node.module.startswith("minivhred."):
                imported = node.module.split(".")[1]
                assert FLOOR_OF[imported] <= FLOOR_OF[part], f"{file.name} imports {imported}"


def test_the_models_need_only_numpy():
    code = (
        "import sys, numpy.random; before = set(sys.modules); import minivhred.models; "
        "new = {m.split('.')[0] for m in set(sys.modules) - before}; "
        "print(new - sys.stdlib_module_names - {'numpy'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'minivhred'}\n"
