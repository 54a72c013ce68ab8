"""Torch's fused AdamW, called as a function.

Building any `torch.optim` class imports the compiler, which costs each worker as much as a trial.
"""

import torch
from torch import nn
from torch.optim.adamw import adamw


class AdamW:
    def __init__(self, weights: list[nn.Parameter], weight_decay: float) -> None:
        self.weights, self.weight_decay = weights, weight_decay
        self.means = [torch.zeros_like(weight) for weight in weights]
        self.squares = [torch.zeros_like(weight) for weight in weights]
        self.steps = [torch.zeros((), device=weight.device) for weight in weights]

    def state_dict(self) -> dict[str, list[torch.Tensor]]:
        return {"means": self.means, "squares": self.squares, "steps": self.steps}

    def load_state_dict(self, state: dict[str, list[torch.Tensor]]) -> None:
        for name, tensors in self.state_dict().items():
            for tensor, stored in zip(tensors, state[name], strict=True):
                tensor.copy_(stored)

    @torch.no_grad()
    def step(self, learning_rate: float) -> None:
        """A weight without a gradient is left as it is."""
        every = zip(self.weights, self.means, self.squares, self.steps, strict=True)
        used = [
            (weight, weight.grad, *state) for weight, *state in every if weight.grad is not None
        ]
        weights, gradients, means, squares, steps = map(list, zip(*used, strict=True))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            amsgrad=False,
            beta1=0.9,
            beta2=0.999,
            lr=learning_rate,
            weight_decay=self.weight_decay,
            eps=1e-8,
            maximize=False,
        )
