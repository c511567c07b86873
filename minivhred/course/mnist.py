"""Reading MNIST's files, for those who have them.

An IDX file is the bytes 0, 0, 8 (for "unsigned bytes") and the number of axes; then each axis's
length in four big-endian bytes; then the array.
"""

import gzip
import math
import struct
import zlib
from pathlib import Path

import numpy as np

from minivhred.backend import Array
from minivhred.errors import InputError

__all__ = ["read_idx"]

MAX_BYTES = 1024**3
GZIP, IDX = b"\x1f\x8b", b"\0\0\x08"  # how such files begin


def read_idx(path: str | Path) -> Array:
    """The images (N, 28, 28) or labels (N,) of an IDX file, plain or gzipped, as uint8."""
    try:
        with Path(path).expanduser().open("rb") as raw:
            # Not by name: a browser may unpack a download and leave ".gz" on it.
            file = gzip.open(raw) if raw.peek().startswith(GZIP) else raw  # noqa: SIM115
            start, axes = struct.unpack("3sB", file.read(4))
            if start != IDX or not 1 <= axes <= 4:
                raise InputError(
                    f"{path}: is not an IDX file of bytes. Name a file such as "
                    "train-images-idx3-ubyte.gz, and unpack a zip first."
                )
            shape = struct.unpack(f">{axes}I", file.read(4 * axes))
            size = math.prod(shape)
            if not 1 <= size <= MAX_BYTES:
                raise InputError(
                    f"{path}: its header promises {size:,} bytes, and the limits are 1 and "
                    f"{MAX_BYTES:,}. Use a smaller set, or get a fresh copy."
                )
            data = file.read(size + 1)
    except (struct.error, EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path}: is cut short or damaged. Get a fresh copy.") from error
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the name.") from error
    if len(data) != size:
        raise InputError(
            f"{path}: is {'shorter' if len(data) < size else 'longer'} than the {size:,} bytes "
            "that its header promises. Get a fresh copy."
        )
    return np.frombuffer(data, np.uint8).reshape(shape).copy()
