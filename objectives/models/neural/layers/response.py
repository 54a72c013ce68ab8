"""From a network's daily series to the points, and from its recent errors to the horizon."""

import torch
from torch import Tensor, nn

START_RIDGE = 0.01


class Response(nn.Module):
    """From the loads to the points, both [batch, window + horizon, _].

    `network` gives `outputs` series, of which each point is a linear mix. With `bf16` it
    trains in mixed precision. Weights and predictions stay in fp32.
    """

    def __init__(self, network: nn.Module, outputs: int, points: int, bf16: bool) -> None:
        super().__init__()
        self.network, self.bf16 = network, bf16
        self.mix = nn.Linear(outputs, points)

    def forward(self, loads: Tensor) -> Tensor:
        with torch.autocast(loads.device.type, torch.bfloat16, self.bf16 and self.training):
            series = self.network(loads)
        return self.mix(series.to(loads.dtype))

    @torch.no_grad()
    def start_mix(self, series: Tensor, readings: Tensor) -> None:
        """Ridge regression of `readings` [day, point], with NaN, on `series` [day, output]."""
        ridge = START_RIDGE * torch.eye(series.shape[1], device=series.device)
        for point, values in enumerate(readings.T):
            read = ~values.isnan()
            count = max(int(read.sum()), 1)
            centre, mean = series[read].sum(dim=0) / count, values[read].sum() / count
            own = series[read] - centre
            slopes = torch.linalg.solve(own.T @ own / count + ridge, own.T @ values[read] / count)
            self.mix.weight[point], self.mix.bias[point] = slopes, mean - centre @ slopes


def recent_error(errors: Tensor, read: Tensor, smoothing: float) -> tuple[Tensor, Tensor]:
    """The mean of a window's errors, the later the heavier, and its age on the day after.

    Arguments are [batch, window, point], and results [batch, 1, point]: 0 where nothing was read.
    """
    ages = torch.arange(errors.shape[1], 0, -1, device=errors.device)[:, None]
    weights = torch.where(read, -ages / smoothing, torch.finfo().min).softmax(dim=1) * read
    return (weights * errors).sum(dim=1, keepdim=True), (weights * ages).sum(dim=1, keepdim=True)


def fade(error: Tensor, age: Tensor, horizon: int, memory: float) -> Tensor:
    """[batch, horizon, point]: what is left of `recent_error` on each day."""
    return error * torch.exp(-(age + torch.arange(horizon, device=age.device)[:, None]) / memory)
