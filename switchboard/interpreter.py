"""Sets Python and its process up so that no one's work holds up another's stream."""

import ctypes
import gc
import resource
import sys
from contextlib import suppress

OPEN_FILES = 65_536
SWITCH_SECONDS = 0.001
YOUNG_OBJECTS = 2000
# From malloc.h.
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_ARENA_MAX = -1, -3, -8

_modules_frozen = 0


def collect_garbage_briefly() -> None:
    gc.set_threshold(YOUNG_OBJECTS)
    gc.callbacks.append(_freeze_new_modules)


def prepare_to_serve() -> None:
    # The event loop gives up the interpreter at each system call, and a busy thread then keeps it this long.
    sys.setswitchinterval(SWITCH_SECONDS)
    _allow_many_sockets()
    _give_large_blocks_back()


def _freeze_new_modules(_phase: str, collection: dict[str, int]) -> None:
    """What an import makes stays for good, and scanning a provider's SDK would take a fifth of a second."""
    global _modules_frozen
    if collection["generation"] and len(sys.modules) > _modules_frozen:
        _modules_frozen = len(sys.modules)
        gc.freeze()


def _allow_many_sockets() -> None:
    """The usual soft limit is 1,024."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
    # macOS has a lower ceiling of its own.
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def _give_large_blocks_back() -> None:
    """glibc would keep freed blocks of up to 32 MiB in each thread's arena, and every view has a thread."""
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(M_MMAP_THRESHOLD, 1 << 20)
        mallopt(M_TRIM_THRESHOLD, 4 << 20)
        mallopt(M_ARENA_MAX, 1)
