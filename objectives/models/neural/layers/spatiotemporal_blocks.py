"""Paper 1's spatial-temporal attention (eqs. 11-16), on tokens [patch, batch, variable, width].

A head is `width // heads` wide, so any number of heads fits any width. As in eq. 8, the
projections have no bias, which lets the routers fold them.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

SELF_GAIN = 0.3
FEW_PAIRS = 4
"""Up to this many query-key pairs, plain products beat the fused kernel's cost per sequence."""


class FeedForward(nn.Module):
    """What follows every attention: add and normalise, an MLP, add and normalise."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.attended_norm, self.output_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.widen, self.narrow = nn.Linear(width, 2 * width), nn.Linear(2 * width, width)
        nn.init.zeros_(self.narrow.weight)
        nn.init.zeros_(self.narrow.bias)

    def forward(self, tokens: Tensor, attended: Tensor) -> Tensor:
        summed = tokens + attended
        rows = self.attended_norm(summed.flatten(0, -2))
        return self.output_norm(rows + self.narrow(self.widen(rows).relu_())).view(summed.shape)


class MultiHead(nn.Module):
    """The weights of eq. 8. `projection` stacks those of the queries, keys and values.

    At first a token attends to those like it, and `gain` of what it finds passes unchanged.
    Training would otherwise spend its first hundreds of steps on learning to copy.
    """

    def __init__(self, width: int, heads: int, gain: float = 1.0) -> None:
        super().__init__()
        self.heads, self.head_width = heads, max(width // heads, 1)
        self.inner = heads * self.head_width
        self.scale = self.head_width**-0.5
        self.projection = nn.Linear(width, 3 * self.inner, bias=False)
        self.output = nn.Linear(self.inner, width, bias=False)
        alike, passing = (nn.init.orthogonal_(torch.empty(self.inner, width)) for _ in range(2))
        with torch.no_grad():
            self.projection.weight.copy_(torch.cat([alike, alike, passing]))
            self.output.weight.copy_(gain * passing.T)

    def by_head(self) -> tuple[Tensor, ...]:
        """The query, key and value weights, each [head, head width, width]."""
        return self.projection.weight.view(3, self.heads, self.head_width, -1).unbind()


class TemporalAttention(MultiHead):
    """Along the patches of each variable (eq. 11), or from them to a source's (eq. 19)."""

    def forward(self, tokens: Tensor, source: Tensor | None = None) -> Tensor:
        weight, inner = self.projection.weight, self.inner
        keyed = tokens if source is None else source
        if len(keyed) == 1:  # A lone key takes all the weight, whatever the query.
            return self.output(functional.linear(keyed, weight[2 * inner :]))
        if source is None:
            projected = self.projection(tokens).chunk(3, dim=-1)
        else:
            for_query, for_source = weight.split([inner, 2 * inner])
            query = functional.linear(tokens, for_query).expand(-1, *source.shape[1:-1], -1)
            projected = (query, *functional.linear(source, for_source).chunk(2, dim=-1))
        query, key, value = (self._split(part) for part in projected)
        if len(query) * len(key) <= FEW_PAIRS:
            attended = (self._weigh(query, key) * value).sum(dim=1)
        else:
            query, key, value = (part.permute(1, 2, 0, 3) for part in (query, key, value))
            attended = functional.scaled_dot_product_attention(query, key, value).permute(
                2, 0, 1, 3
            )
        return self.output(attended.reshape(len(tokens), *keyed.shape[1:-1], inner))

    def weights(self, tokens: Tensor) -> Tensor:
        """[query patch, key patch, batch, variable], averaged over the heads."""
        query, key, _ = (self._split(part) for part in self.projection(tokens).chunk(3, dim=-1))
        return self._weigh(query, key).mean(dim=(-2, -1)).unflatten(2, tokens.shape[1:3])

    def _split(self, projected: Tensor) -> Tensor:
        return projected.reshape(len(projected), -1, self.heads, self.head_width)

    def _weigh(self, query: Tensor, key: Tensor) -> Tensor:
        return ((query[:, None] * key).sum(dim=-1, keepdim=True) * self.scale).softmax(dim=1)


class RouterAttention(nn.Module):
    """Routers gather from the variables (eq. 13), which then read from the routers (eq. 14).

    Routers are few and variables many, so all four projections that the equations apply to the
    variables are moved to the routers' side: (z W)·q = z·(W q). The result is the same.
    """

    def __init__(self, width: int, heads: int, patches: int, routers: int) -> None:
        super().__init__()
        self.routers = nn.Parameter(torch.randn(patches, routers, width))
        self.gather, self.scatter = MultiHead(width, heads), MultiHead(width, heads)

    def forward(self, tokens: Tensor, readers: Tensor) -> Tensor:
        _, scattering, messages = self._route(tokens, readers)
        return torch.bmm(scattering.flatten(1, 2).mT, messages).view(readers.shape)

    def weights(self, tokens: Tensor) -> Tensor:
        """[patch, batch, reading variable, variable read], each stage averaged over its heads."""
        gathering, scattering, _ = self._route(tokens, tokens)
        weights = scattering.mean(dim=2).mT @ gathering.view(scattering.shape).mean(dim=2)
        return weights.unflatten(0, tokens.shape[:2])

    def _route(self, tokens: Tensor, readers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Both stages' weights, and the messages. A route is one head of one router.

        Small networks pay for every call to torch, and einsum would make three times as many.
        """
        patches, batch, _, width = tokens.shape
        heads, routers, scale = self.gather.heads, self.routers.shape[1], self.gather.scale
        tokens, readers = tokens.flatten(0, 1), readers.flatten(0, 1)
        by_route = (patches * batch, routers * heads, width)

        to_query, to_key, to_value = self.gather.by_head()
        queries = torch.bmm(
            (self.routers * scale).view(-1, width).expand(heads, -1, -1), to_query.mT
        )
        probes = torch.bmm(queries, to_key).transpose(0, 1).reshape(patches, -1, width)
        probes = probes[:, None].expand(-1, batch, -1, -1).reshape(by_route)
        gathering = torch.bmm(probes, tokens.mT).softmax(dim=-1)
        pooled = torch.bmm(gathering, tokens).view(-1, heads, width).transpose(0, 1)
        held = self.gather.output(torch.bmm(pooled, to_value.mT).transpose(0, 1).flatten(1))

        to_query, to_key, to_value = self.scatter.by_head()
        to_output = self.scatter.output.weight.T.view(heads, -1, width)
        held = held.expand(heads, -1, -1)
        probes = torch.bmm(torch.bmm(held, to_key.mT) * scale, to_query)
        scores = torch.bmm(probes.transpose(0, 1).reshape(by_route), readers.mT)
        scattering = scores.view(patches * batch, routers, heads, -1).softmax(dim=1)
        messages = torch.bmm(torch.bmm(held, to_value.mT), to_output)
        return gathering, scattering, messages.transpose(0, 1).reshape(by_route)


class SpatioTemporal(nn.Module):
    """The paper's STA. With no routers it is the temporal layer alone."""

    def __init__(self, width: int, heads: int, patches: int, routers: int) -> None:
        super().__init__()
        self.temporal = TemporalAttention(width, heads, SELF_GAIN)
        self.after_temporal = FeedForward(width)
        self.spatial = RouterAttention(width, heads, patches, routers) if routers else None
        if routers:
            self.after_spatial = FeedForward(width)

    def forward(self, tokens: Tensor, first_needed: int = 0) -> Tensor:
        """The tokens of the variables from `first_needed` on. All variables shape them."""
        tokens = self.after_temporal(tokens, self.temporal(tokens))  # eqs. 11-12
        readers = tokens[:, :, first_needed:] if first_needed else tokens
        if self.spatial is None:
            return readers
        return self.after_spatial(readers, self.spatial(tokens, readers))  # eqs. 13-16

    def weights(self, tokens: Tensor) -> tuple[Tensor, Tensor | None]:
        after = self.after_temporal(tokens, self.temporal(tokens))
        return self.temporal.weights(tokens), self.spatial.weights(after) if self.spatial else None
