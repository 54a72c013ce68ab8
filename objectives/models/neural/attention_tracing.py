"""Following a Spatiotemporal-Transformer's attention from the points back to the patches."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from objectives.models.neural.attention_maps import (
    THROUGH_MIX,
    THROUGH_ROUTERS,
    WITHOUT_ROUTERS,
    AttentionMaps,
)
from objectives.models.neural.attention_networks import AttentionNetwork, ResponseNetwork
from objectives.record import Record

WINDOWS_AT_ONCE = 8


@torch.no_grad()
def trace(
    learner: AttentionNetwork, record: Record, origins: np.ndarray, corrects_regression: bool
) -> AttentionMaps:
    """In the first encoder layer, where a token still stands for one patch."""
    network: Any = learner.network.eval().network
    embedding, windows = network.embedding, learner.windows(record)
    batches = torch.as_tensor(origins, device=windows.device).split(WINDOWS_AT_ONCE)
    mixes = isinstance(learner, ResponseNetwork)
    shares = _shares_of_mix(learner, record) if mixes and embedding.patched else None
    temporal, spatial = [], []
    for batch in batches:
        # [query patch, key patch, batch, variable], and [patch, batch, reader, variable read].
        in_time, in_space = network.encoder[0].weights(embedding(*windows.inputs(batch)))
        in_time, variables = in_time[embedding.past :], in_time.shape[-1]
        if shares is not None:
            # The skip connection carries as much as the routers (eq. 15).
            read = shares.expand(*in_time.shape[::2], -1, -1)
            if in_space is not None:
                read = (read + read @ in_space[embedding.past :]) / 2
        elif mixes or in_space is None:
            read = torch.full_like(in_time[:, 0, :, None], 1 / variables)
        else:
            read = in_space[embedding.past :, :, embedding.load_variables :]
        temporal.append(torch.einsum("qbpv,qkbv->pvk", read, in_time))
        if in_space is not None and variables > 1:
            spatial.append(in_space.mean(dim=0).sum(dim=0))
    loads = [(name, component) for name, component, _ in learner.variables(record)]
    points = [] if mixes else [(point, "") for point in record.roles.points]
    names, components = zip(
        *(loads if embedding.patched else [("loads", "")]), *points, strict=True
    )
    by_point = shares is not None or bool(spatial)
    return AttentionMaps(
        variables=names,
        components=components,
        points=record.roles.points if by_point else ("all points",),
        first_days=np.arange(-embedding.past, embedding.future) * embedding.length,
        temporal=_total(temporal) / (len(origins) * embedding.future),
        spatial=_total(spatial) / len(origins) if spatial else None,
        derivation=(THROUGH_MIX if mixes else THROUGH_ROUTERS) if by_point else WITHOUT_ROUTERS,
        corrects_regression=corrects_regression,
    )


def _shares_of_mix(learner: Any, record: Record) -> Tensor:
    """[point, variable]: how much each variable's series moves a point, over the whole record."""
    windows, response = learner.windows(record), learner.network
    origins = torch.arange(0, len(record), learner.shape.horizon, device=windows.device)
    series = torch.cat([response.network(windows.loads(o)) for o in origins.split(WINDOWS_AT_ONCE)])
    moves = response.mix.weight.abs() * series.flatten(0, 1).std(dim=0, correction=0)
    moves += torch.finfo().eps  # A point that never moves reads all alike.
    return moves / moves.sum(dim=1, keepdim=True)


def _total(parts: list[Tensor]) -> np.ndarray:
    return torch.stack(parts).sum(dim=0).cpu().double().numpy()
