"""Paper 2, section 3: two recurrent layers with dropout, and self-attention between them."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.model import Params
from objectives.models.neural.layers.branches import BranchGRU, BranchLinear, BranchLSTM

LAYERS = {"sagru": BranchGRU, "gru": BranchGRU, "lstm": BranchLSTM}


class SelfAttention(BranchLinear):
    """One head, added to its input. A day attends to itself and earlier days."""

    def __init__(self, branches: int, width: int) -> None:
        super().__init__(branches, width, 3 * width)

    def forward(self, steps: Tensor) -> Tensor:
        rows = steps.transpose(1, 3)
        projected = self.bias.mT.baddbmm(rows.flatten(1, 2), self.weight.mT)
        query, key, value = projected.unflatten(1, rows.shape[1:3]).chunk(3, dim=-1)
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        return steps + attended.transpose(1, 3)


class Dropout(nn.Dropout):
    def forward(self, steps: Tensor) -> Tensor:
        if not self.training or not self.p:
            return steps
        # Uniform numbers cost the CPU half as much as the Bernoulli ones that torch draws.
        return steps * torch.rand_like(steps).ge_(self.p).div_(1 - self.p)


class RecurrentStack(nn.Module):
    """[branch, inputs, step, batch] to [branch, outputs, step, batch], for the last steps."""

    def __init__(self, kind: str, params: Params, branches: int, inputs: int, outputs: int) -> None:
        super().__init__()
        units1, units2 = params["units1"], params["units2"]
        self.body = nn.Sequential(
            LAYERS[kind](branches, inputs, units1),
            Dropout(params["dropout1"]),
            SelfAttention(branches, units1) if kind == "sagru" else nn.Identity(),
            LAYERS[kind](branches, units1, units2),
        )
        self.head = nn.Sequential(
            Dropout(params["dropout2"]), BranchLinear(branches, units2, outputs)
        )

    def forward(self, steps: Tensor, last: int) -> Tensor:
        return self.head(self.body(steps)[:, :, -last:])


class RecurrentForecaster(nn.Module):
    """Steps through window and horizon. From the origin on, the readings are blank."""

    def __init__(self, stack: RecurrentStack) -> None:
        super().__init__()
        self.stack = stack

    def forward(self, loads: Tensor, past: Tensor, freshness: Tensor) -> Tensor:
        horizon = loads.shape[1] - past.shape[1]
        known = torch.cat([past * freshness, freshness], dim=-1)
        steps = torch.cat([loads, functional.pad(known, (0, 0, 0, horizon))], dim=-1)
        return self.stack(steps.transpose(0, 2)[None], horizon)[0].transpose(0, 2)
