"""The branch-batched layers against torch's own."""

import pytest
import torch
from torch import nn

from objectives.models.neural.layers.branches import BranchGRU
from objectives.models.neural.layers.recurrent_stack import (
    LAYERS,
    Dropout,
    RecurrentStack,
    SelfAttention,
)

SIZES = {"units1": 6, "units2": 5, "dropout1": 0.0, "dropout2": 0.0}


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


@pytest.mark.parametrize(
    ("branches", "inputs", "units", "steps", "batch"),
    [(3, 4, 7, 9, 5), (1, 2, 3, 6, 4), (2, 1, 1, 1, 1), (1, 3, 2, 4, 1)],
)
def test_gru_outputs_and_gradients_are_those_of_torch(branches, inputs, units, steps, batch):
    gru = BranchGRU(branches, inputs, units).double()
    series = torch.randn(branches, inputs, steps, batch, dtype=torch.double, requires_grad=True)
    outputs = gru(series)
    upstream = torch.randn_like(outputs)
    outputs.backward(upstream)
    ours = gru.projection.weight, gru.weight, gru.projection.bias, gru.bias
    for branch in range(branches):
        reference = nn.GRU(inputs, units).double()
        for theirs, weight in zip(reference.parameters(), ours, strict=True):
            theirs.data = weight[branch].detach().reshape(theirs.shape).clone()
        own_series = series[branch].detach().requires_grad_()
        expected = reference(own_series.permute(1, 2, 0))[0].permute(2, 0, 1)
        expected.backward(upstream[branch])
        torch.testing.assert_close(outputs[branch], expected)
        torch.testing.assert_close(series.grad[branch], own_series.grad)
        for theirs, weight in zip(reference.parameters(), ours, strict=True):
            torch.testing.assert_close(weight.grad[branch].reshape(theirs.shape), theirs.grad)


def test_attention_is_the_softmax_over_a_day_and_its_past():
    attention, steps = SelfAttention(2, 4), torch.randn(2, 4, 6, 3)
    days = steps[1, :, :, 2]
    query, key, value = (attention.weight[1] @ days + attention.bias[1]).chunk(3)
    scores = (query.T @ key / 2).masked_fill(torch.ones(6, 6).triu(1).bool(), -torch.inf)
    torch.testing.assert_close(attention(steps)[1, :, :, 2], days + value @ scores.softmax(1).T)


def test_dropout_drops_its_share_keeps_the_mean_and_rests_in_use():
    dropout, ones = Dropout(0.3), torch.ones(20_000)
    assert float((dropout(ones) == 0).float().mean()) == pytest.approx(0.3, abs=0.01)
    assert float(dropout(ones).mean()) == pytest.approx(1, abs=0.02)
    assert dropout.eval()(ones).equal(ones)


@pytest.mark.parametrize("kind", LAYERS)
def test_a_step_reaches_only_later_steps_of_its_own_branch_and_window(kind):
    stack, steps = RecurrentStack(kind, SIZES, 3, 2, 1), torch.randn(3, 2, 8, 4)
    changed = steps.clone()
    changed[1, :, 5, 2] += 1
    expected = torch.zeros(3, 1, 8, 4, dtype=torch.bool)
    expected[1, :, 5:, 2] = True
    assert (stack(changed, 8) != stack(steps, 8)).equal(expected)
