"""Paper 2, section 3: two recurrent layers with dropout, and self-attention between them."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class SelfAttention(nn.Module):
    """One head, added to its input. A day attends to itself and earlier days."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(width, 3 * width)

    def forward(self, steps: Tensor) -> Tensor:
        query, key, value = self.projection(steps)[:, None].chunk(3, dim=-1)
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return steps + attended[:, 0]


class RecurrentStack(nn.Module):
    """[batch, step, inputs] to [batch, step, outputs]."""

    def __init__(
        self,
        cell: type[nn.GRU] | type[nn.LSTM],
        inputs: int,
        units: tuple[int, int],
        dropouts: tuple[float, float],
        outputs: int,
        attention: bool,
    ) -> None:
        super().__init__()
        self.first = cell(inputs, units[0], batch_first=True)
        self.between = nn.Sequential(
            nn.Dropout(dropouts[0]), SelfAttention(units[0]) if attention else nn.Identity()
        )
        self.second = cell(units[0], units[1], batch_first=True)
        self.head = nn.Sequential(nn.Dropout(dropouts[1]), nn.Linear(units[1], outputs))

    def forward(self, steps: Tensor) -> Tensor:
        return self.head(self.second(self.between(self.first(steps)[0]))[0])


class RecurrentForecaster(nn.Module):
    """Steps through window and horizon. From the origin on, the readings are blank."""

    def __init__(self, stack: RecurrentStack) -> None:
        super().__init__()
        self.stack = stack

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        window = past.shape[1]
        known = torch.cat([past * freshness, freshness], dim=-1)
        readings = functional.pad(known, (0, 0, 0, loads.shape[1] - window))
        return self.stack(torch.cat([loads, readings], dim=-1))[:, window:]
