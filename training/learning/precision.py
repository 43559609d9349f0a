"""Whether this processor computes in bfloat16."""

import torch


def has_fast_bfloat16() -> bool:
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported())
