"""Layers that run many independent branches at once, each with weights of its own.

Tensors are [branch, feature, step, batch]. With the batch last, a gate of one step is one
contiguous block whatever the number of units.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.autograd.function import once_differentiable


def uniform_weights(fan_in: int, *shape: int) -> nn.Parameter:
    """As torch starts its own linear and recurrent layers."""
    return nn.Parameter(torch.empty(shape).uniform_(-1, 1) / fan_in**0.5)


class BranchLinear(nn.Module):
    def __init__(self, branches: int, inputs: int, outputs: int, fan_in: int | None = None) -> None:
        super().__init__()
        self.weight = uniform_weights(fan_in or inputs, branches, outputs, inputs)
        self.bias = uniform_weights(fan_in or inputs, branches, outputs, 1)

    def forward(self, steps: Tensor) -> Tensor:
        return self.bias.baddbmm(self.weight, steps.flatten(2)).unflatten(2, steps.shape[2:])


class BranchGRU(nn.Module):
    """Computes what one `nn.GRU` per branch would, gates in the same order."""

    def __init__(self, branches: int, inputs: int, units: int) -> None:
        super().__init__()
        self.projection = BranchLinear(branches, inputs, 3 * units, fan_in=units)
        self.weight = uniform_weights(units, branches, 3 * units, units)
        self.bias = uniform_weights(units, branches, 3 * units, 1)

    def forward(self, steps: Tensor) -> Tensor:
        return _Recurrence.apply(self.projection(steps), self.weight, self.bias)


class BranchLSTM(nn.Module):
    """One `nn.LSTM` per branch: unlike its GRU, torch's LSTM is fused on the CPU too."""

    def __init__(self, branches: int, inputs: int, units: int) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.LSTM(inputs, units) for _ in range(branches))

    def forward(self, steps: Tensor) -> Tensor:
        pairs = zip(self.layers, steps.permute(0, 2, 3, 1), strict=True)
        return torch.stack([layer(branch)[0].permute(2, 0, 1) for layer, branch in pairs])


def _by_step(steps: Tensor) -> Tensor:
    """A copy as [step, branch, feature, batch]."""
    return steps.permute(2, 0, 1, 3).clone(memory_format=torch.contiguous_format)


def _by_branch(steps: Tensor) -> Tensor:
    return steps.permute(1, 2, 0, 3).clone(memory_format=torch.contiguous_format)


class _Recurrence(torch.autograd.Function):
    """The GRU's time loop, in five operations a step forwards and three backwards.

    At these sizes an operation costs as much to launch as to compute, so all that does not
    depend on the step before is done for every step at once. The loops run in inference mode,
    where views and in-place operations keep no records.
    """

    @staticmethod
    def forward(ctx: Any, projected: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        units = weight.shape[2]
        with torch.inference_mode():
            gates = _by_step(projected)
            reset, update, recalled = gates.split(units, dim=2)
            candidate = recalled.clone()
            recalled.zero_()
            gates += bias
            states = torch.empty_like(candidate)
            state = torch.zeros_like(states[0])
            steps = gates, gates[:, :, : 2 * units], reset, update, recalled, candidate, states
            for gate, switches, r, z, recall, new, next_state in zip(*steps, strict=True):
                gate.baddbmm_(weight, state)
                switches.sigmoid_()
                new.addcmul_(r, recall).tanh_()
                state = torch.lerp(new, state, z, out=next_state)
        outputs = _by_branch(states)
        ctx.save_for_backward(weight, outputs)
        ctx.steps = gates, candidate, states
        return outputs

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, d_outputs: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        weight, outputs = ctx.saved_tensors
        gates, candidate, states = ctx.steps
        del ctx.steps  # They are overwritten, so a second backward pass must fail.
        units, batch = states.shape[2:]
        with torch.inference_mode():
            # Each gate is overwritten by the state's slope in its input, then by its gradient.
            reset, update, recalled = gates.split(units, dim=2)
            kept, admitted = update.clone(), 1 - update
            torch.mul(states.sub_(candidate), admitted, out=update)
            d_candidate = admitted.addcmul_(admitted, candidate.square_(), value=-1)
            spare = torch.addcmul(recalled, recalled, reset, value=-1, out=candidate)
            torch.mul(d_candidate, reset, out=recalled)
            torch.mul(spare, recalled, out=reset)

            d_states = _by_step(d_outputs)
            d_flat, transposed = d_states.unbind(), weight.mT.contiguous()
            steps = zip(
                gates, gates.unflatten(2, (3, units)), d_states[:, :, None], kept, strict=True
            )
            for step, (d_gate, by_gate, d_state, z) in reversed(list(enumerate(steps))):
                by_gate.mul_(d_state)
                if step:
                    d_flat[step - 1].addcmul_(d_flat[step], z).baddbmm_(transposed, d_gate)

        d_projected = _by_branch(gates)
        d_columns = d_projected.flatten(2)
        d_weight = d_columns[..., batch:] @ outputs.flatten(2)[..., :-batch].mT
        d_bias = d_columns.sum(dim=2, keepdim=True)
        torch.mul(d_candidate, d_states, out=d_projected[:, 2 * units :].permute(2, 0, 1, 3))
        return d_projected, d_weight, d_bias
