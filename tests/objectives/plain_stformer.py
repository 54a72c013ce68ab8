"""Paper 1's equations 7-20, written out with no thought for speed, on the fast network's weights.

Tokens are [batch, patch, variable, width].
"""

import math

import torch
from torch import nn


def msa(layer, queries, keyed):
    """Eqs. 7-8, along the axis before the last."""
    weights = layer.projection.weight.chunk(3)
    query, key, value = (
        (tokens @ weight.T).unflatten(-1, (layer.heads, -1)).transpose(-2, -3)
        for tokens, weight in zip((queries, keyed, keyed), weights, strict=True)
    )
    attention = torch.softmax(query @ key.mT / math.sqrt(key.shape[-1]), dim=-1)
    return layer.output((attention @ value).transpose(-2, -3).flatten(-2))


def msa_in_time(layer, queries, keyed):
    return msa(layer, queries.transpose(1, 2), keyed.transpose(1, 2)).transpose(1, 2)


def add_norm_mlp(layer, tokens, attended):
    tokens = layer.attended_norm(tokens + attended)
    return layer.output_norm(tokens + layer.narrow(torch.relu(layer.widen(tokens))))


def sta(layer, tokens):
    in_time = msa_in_time(layer.temporal, tokens, tokens)
    tokens = add_norm_mlp(layer.after_temporal, tokens, in_time)  # eqs. 11-12
    if layer.spatial is None:
        return tokens
    routers = layer.spatial.routers.expand(len(tokens), -1, -1, -1)
    messages = msa(layer.spatial.gather, routers, tokens)  # eq. 13
    in_space = msa(layer.spatial.scatter, tokens, messages)  # eq. 14
    return add_norm_mlp(layer.after_spatial, tokens, in_space)  # eqs. 15-16


def embed(layer, loads, past, freshness):
    """Eqs. 9-10."""
    window = past.shape[1]
    days = window + torch.arange(-layer.past * layer.length, layer.future * layer.length)
    known = ((days >= 0) & (days < window))[:, None]
    loads = loads[:, days.clamp(0, loads.shape[1] - 1)]
    past, freshness = (part[:, days.clamp(0, window - 1)] * known for part in (past, freshness))
    loads, past, freshness = (
        torch.stack(part.split(layer.length, dim=1), dim=1).mT for part in (loads, past, freshness)
    )
    of_loads = layer.loads(loads if layer.patched else loads.mT)
    of_points = layer.readings(torch.cat([past, freshness], dim=-1))
    return torch.cat([of_loads, of_points], dim=2) + layer.position[:, 0]


def merge(layer, tokens):
    """Eq. 17."""
    if isinstance(layer, nn.Identity):
        return tokens
    if tokens.shape[1] % 2:
        tokens = torch.cat([tokens, tokens[:, -1:]], dim=1)
    return torch.cat([tokens[:, 0::2], tokens[:, 1::2]], dim=-1) @ layer.weight.T


class PlainSTformer(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.fast = fast

    def forward(self, loads, past, freshness):
        network = self.fast
        shape = network.embedding.shape
        encoded = [embed(network.embedding, loads, past, freshness)]
        for merging, layer in zip(network.merges, network.encoder, strict=True):
            encoded.append(sta(layer, merge(merging, encoded[-1])))
        tokens, total = network.start[:, 0].expand(len(loads), -1, -1, -1), 0
        for layer, source in zip(network.decoder, encoded, strict=True):  # eqs. 18-19
            tokens = sta(layer.attention, tokens)
            crossed = msa_in_time(layer.cross, tokens, source)
            tokens = add_norm_mlp(layer.after_cross, tokens, crossed)
            total = total + layer.prediction(tokens)  # eq. 20
        days = total.mT.flatten(1, 2)[:, : shape.horizon]
        if isinstance(network.mix, nn.Identity):
            return days[..., -shape.points :]
        return network.mix(days)
