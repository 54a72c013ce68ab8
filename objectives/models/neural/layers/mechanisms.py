"""Three ways to attend along a sequence of days, [batch, day, width].

Informer's and Reformer's draw random numbers. Out of training they use a stored draw, so that a
prediction is repeatable and does not depend on the other windows of its batch.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from objectives.models.neural.layers.spatiotemporal_blocks import MultiHead

SELF_PENALTY = 1e4


class Attention(MultiHead):
    """Every day attends to every day (paper 1, eqs. 7-8)."""

    def forward(self, days: Tensor, source: Tensor | None = None, causal: bool = False) -> Tensor:
        if source is None:
            projected = self.projection(days).chunk(3, dim=-1)
        else:
            for_query, for_source = self.projection.weight.split([self.inner, 2 * self.inner])
            keyed = functional.linear(source, for_source).chunk(2, dim=-1)
            projected = (functional.linear(days, for_query), *keyed)
        query, key, value = (split_heads(part, self.heads) for part in projected)
        return self.output(join_heads(self.attend(query, key, value, causal)))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, causal: bool) -> Tensor:
        return functional.scaled_dot_product_attention(query, key, value, is_causal=causal)


class ProbSparseAttention(Attention):
    """Informer: only the queries with the most peaked scores attend. The rest take the mean."""

    sampled: Tensor

    def __init__(self, width: int, heads: int, length: int, factor: int) -> None:
        super().__init__(width, heads)
        self.count = min(length, factor * math.ceil(math.log(length + 1)))
        self.register_buffer("sampled", torch.randperm(length)[: self.count])

    def attend(self, query: Tensor, key: Tensor, value: Tensor, causal: bool) -> Tensor:
        sampled = torch.randperm(key.shape[2])[: self.count] if self.training else self.sampled
        with torch.no_grad():
            scores = query @ key[:, :, sampled].mT
            peakedness = scores.amax(dim=-1) - scores.mean(dim=-1)
        active = peakedness.topk(self.count).indices[..., None].expand(-1, -1, -1, self.head_width)
        attended = super().attend(query.gather(2, active), key, value, causal)
        mean = value.mean(dim=2, keepdim=True).to(attended.dtype)
        return mean.expand_as(value).scatter(2, active, attended)


class LSHAttention(nn.Module):
    """Reformer: a day attends only to days whose keys hash to its own bucket.

    Days are sorted by bucket and cut into chunks, and each chunk sees itself and the one before.
    """

    rotations: Tensor

    def __init__(self, width: int, heads: int, length: int, chunk: int, rounds: int) -> None:
        super().__init__()
        self.heads, head_width = heads, max(width // heads, 1)
        self.chunk = min(chunk, length)
        self.projection = nn.Linear(width, 2 * heads * head_width, bias=False)  # Keys are queries.
        self.output = nn.Linear(heads * head_width, width, bias=False)
        half_buckets = math.ceil(length / self.chunk / 2)
        self.register_buffer("rotations", torch.randn(rounds, 1, 1, head_width, half_buckets))

    def forward(self, days: Tensor) -> Tensor:
        query, value = (
            split_heads(part, self.heads) for part in self.projection(days).chunk(2, -1)
        )
        rotations = torch.randn_like(self.rotations) if self.training else self.rotations
        rounds = [self._round(query, value, buckets) for buckets in self.hash(query, rotations)]
        attended, log_mass = (torch.stack(parts) for parts in zip(*rounds, strict=True))
        return self.output(join_heads((attended * log_mass.softmax(dim=0)).sum(dim=0)))

    @staticmethod
    def hash(query: Tensor, rotations: Tensor) -> Tensor:
        """[round, batch, head, day]: keys at a small angle are likely to share a bucket."""
        rotated = query.detach() @ rotations
        return torch.cat([rotated, -rotated], dim=-1).argmax(dim=-1)

    def _round(self, query: Tensor, value: Tensor, buckets: Tensor) -> tuple[Tensor, Tensor]:
        """What each day gets from one hashing, and the log of its softmax's denominator."""
        length = query.shape[2]
        buckets, order = buckets.sort(stable=True)
        query, value = (self._chunks(_reorder(part, order)) for part in (query, value))
        buckets = self._chunks(buckets[..., None] + 1)  # Padding falls into bucket 0.
        key = functional.normalize(query, dim=-1)
        scores = query @ _with_previous(key).mT * query.shape[-1] ** -0.5
        # A day would always match itself best, so it does so only when alone in its bucket.
        itself = torch.eye(self.chunk, 2 * self.chunk, device=query.device)
        scores = scores - SELF_PENALTY * itself
        scores = scores.masked_fill(buckets != _with_previous(buckets).mT, -2 * SELF_PENALTY)
        results = scores.softmax(dim=-1) @ _with_previous(value), scores.logsumexp(-1, True)
        back = order.argsort()
        attended, log_mass = (_reorder(part.flatten(2, 3)[:, :, :length], back) for part in results)
        return attended, log_mass

    def _chunks(self, days: Tensor) -> Tensor:
        padded = functional.pad(days, (0, 0, 0, -days.shape[2] % self.chunk))
        return padded.unflatten(2, (-1, self.chunk))


def split_heads(days: Tensor, heads: int) -> Tensor:
    return days.unflatten(-1, (heads, -1)).transpose(1, 2)


def join_heads(days: Tensor) -> Tensor:
    return days.transpose(1, 2).flatten(2)


def _reorder(days: Tensor, order: Tensor) -> Tensor:
    return days.gather(2, order[..., None].expand_as(days))


def _with_previous(chunks: Tensor) -> Tensor:
    previous = functional.pad(chunks, (0, 0, 0, 0, 1, -1))
    return torch.cat([chunks, previous], dim=3)
