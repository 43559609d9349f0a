"""What arithmetic is quick on this processor."""

from collections.abc import Iterator
from contextlib import contextmanager

import torch


def has_fast_bfloat16() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported())


@contextmanager
def flushing_denormals() -> Iterator[None]:
    """Takes numbers under 1e-38 as 0, since Intel's processors are a hundred times as slow on them.

    A dead unit's momentum sinks that far. This holds for the whole thread, so keep games out of it.
    """
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(False)
