"""What the browser lab asks of the library. It needs only NumPy, and no thread or process.

The page calls `serve` with the name of a module and of a function in it, and arguments in JSON.
"""

import importlib
import json

from minivhred.errors import InputError
from minivhred.languages import use_language


def serve(name: str, arguments: str, language: str = "en") -> str:
    """JSON with the function's "value", or with an "error" for the learner to read."""
    use_language(language)
    module, function = name.split(".")
    call = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    try:
        return json.dumps({"value": call(*json.loads(arguments))}, allow_nan=False)
    except InputError as error:
        return json.dumps({"error": str(error)})
