"""Ask the C library to reuse memory from one training step to the next."""

import ctypes
import platform

M_TRIM_THRESHOLD, M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h
GIGABYTE = 1 << 30


def keep_freed_memory() -> None:
    """By default glibc hands large arrays back to the system, which must then clear new pages.

    Every step frees and allocates the same amount, so keeping it is faster and costs no more at
    the peak. The setting lasts as long as the process. Other C libraries are left alone.
    """
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(M_MMAP_THRESHOLD, GIGABYTE)
        mallopt(M_TRIM_THRESHOLD, GIGABYTE)
