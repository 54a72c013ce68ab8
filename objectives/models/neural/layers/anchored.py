"""What surrounds every attention network: the latest reading as an anchor, and the precision."""

import torch
from torch import Tensor, nn

from objectives.models.neural.windows import Shape

BF16_WIDTH = 128
"""Narrower networks spend their time between the matrix products, and casts only add to it."""
SHORT_LEAD_DAYS = 15
FIRST_SHARE = 0.6
ANCHOR_FADING = 0.1
"""A power of the freshness: an old reading's share fades ten times more slowly than that."""


def has_fast_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()


class Anchored(nn.Module):
    """Adds a learnt share of each point's latest reading, so the network learns the change.

    With `bf16` it trains in mixed precision. Weights and predictions stay in fp32.
    """

    lead: Tensor

    def __init__(self, network: nn.Module, shape: Shape, bf16: bool) -> None:
        super().__init__()
        self.network, self.bf16 = network, bf16
        # One row for long leads, and one for short.
        self.share = nn.Parameter(torch.full((2, shape.points), FIRST_SHARE))
        lead = torch.exp(-torch.arange(shape.horizon)[:, None] / SHORT_LEAD_DAYS)
        self.register_buffer("lead", lead, persistent=False)

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        with torch.autocast(loads.device.type, torch.bfloat16, self.bf16 and self.training):
            change = self.network(loads, past, freshness)
        share = torch.lerp(self.share[0], self.share[1], self.lead)
        return change + share * past[:, -1:] * freshness[:, -1:] ** ANCHOR_FADING
