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


def in_patches(layer, series, window):
    """Eq. 9: [batch, patch, variable, day], and which of those days lie in the window."""
    days = window + torch.arange(-layer.past * layer.length, layer.future * layer.length)
    patches = series[:, days.clamp(0, series.shape[1] - 1)].split(layer.length, dim=1)
    known = ((days >= 0) & (days < window)).view(-1, 1, layer.length)
    return torch.stack(patches, dim=1).mT, known


def embed(layer, loads, *readings):
    """Eq. 10."""
    patches, known = in_patches(layer, loads, layer.shape.window)
    tokens = layer.loads(patches if layer.patched else patches.mT)
    if readings:
        parts = [in_patches(layer, part, layer.shape.window)[0] * known for part in readings]
        tokens = torch.cat([tokens, layer.readings(torch.cat(parts, dim=-1))], dim=2)
    return tokens + layer.position[:, 0]


def merge(layer, tokens):
    """Eq. 17."""
    if isinstance(layer, nn.Identity):
        return tokens
    if tokens.shape[1] % 2:
        tokens = torch.cat([tokens, tokens[:, -1:]], dim=1)
    return torch.cat([tokens[:, 0::2], tokens[:, 1::2]], dim=-1) @ layer.weight.T


def encode(network, *inputs):
    encoded = [embed(network.embedding, *inputs)]
    for merging, layer in zip(network.merges, network.encoder, strict=True):
        encoded.append(sta(layer, merge(merging, encoded[-1])))
    return encoded


def decode(layer, tokens, source):
    """Eqs. 18-19."""
    tokens = sta(layer.attention, tokens)
    return add_norm_mlp(layer.after_cross, tokens, msa_in_time(layer.cross, tokens, source))


class PlainSTformer(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.fast = fast

    def forward(self, loads):
        network, embedding = self.fast, self.fast.embedding
        tokens, *encoded = encode(network, loads)
        first, *projections = network.prediction.chunk(len(encoded) + 1, dim=1)
        total = tokens @ first.T
        for layer, source, weight in zip(network.decoder, encoded, projections, strict=True):
            tokens = decode(layer, tokens, source)
            total = total + tokens @ weight.T  # eq. 20
        days = (total.mT if embedding.patched else total).flatten(1, 2)
        return days[:, -embedding.shape.window % embedding.length :][:, : loads.shape[1]]


class PlainPointSTformer(PlainSTformer):
    def forward(self, loads, past, freshness):
        network, shape = self.fast, self.fast.embedding.shape
        encoded = encode(network, loads, past, freshness)
        tokens, total = network.start[:, 0].expand(len(loads), -1, -1, -1), 0
        for layer, source in zip(network.decoder, encoded, strict=True):
            tokens = decode(layer, tokens, source)
            total = total + layer.prediction(tokens)  # eq. 20
        days = total.mT.flatten(1, 2)[:, : shape.horizon]
        if isinstance(network.mix, nn.Identity):
            return days[..., -shape.points :]
        return network.mix(days)
