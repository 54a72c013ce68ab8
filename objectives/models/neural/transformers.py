"""Paper 1's attention baselines. They differ only in how the encoder attends."""

from typing import ClassVar

from optuna.distributions import IntDistribution
from torch import nn

from objectives.limits import POSITIVE
from objectives.model import Space
from objectives.models.neural.attention import (
    ATTENTION_DEFAULTS,
    ATTENTION_LIMITS,
    ATTENTION_SPACE,
    AttentionNetwork,
)
from objectives.models.neural.layers.encoder_decoder import EncoderDecoder
from objectives.models.neural.layers.mechanisms import Attention, LSHAttention, ProbSparseAttention
from objectives.models.neural.windows import Shape
from objectives.models.residual import Residual

SPACE: Space = ATTENTION_SPACE | {"window": IntDistribution(14, 45)}


class Transformer(Residual):
    defaults: ClassVar = ATTENTION_DEFAULTS
    limits: ClassVar = ATTENTION_LIMITS
    spaces: ClassVar = {"default": SPACE}
    distils: ClassVar[bool] = False

    def make_learner(self) -> AttentionNetwork:
        return AttentionNetwork(self.params, self.setup, self.layers)

    def mechanism(self, length: int) -> nn.Module:
        return Attention(self.params["d_model"], self.params["heads"])

    def layers(self, shape: Shape) -> nn.Module:
        width, heads, layers = (self.params[name] for name in ("d_model", "heads", "layers"))
        return EncoderDecoder(shape, width, heads, layers, self.mechanism, self.distils)


class Informer(Transformer):
    defaults: ClassVar = {"sampling_factor": 3}
    limits: ClassVar = {"sampling_factor": POSITIVE}
    spaces: ClassVar = {"default": SPACE | {"sampling_factor": IntDistribution(1, 5)}}
    distils = True

    def mechanism(self, length: int) -> nn.Module:
        width, heads = self.params["d_model"], self.params["heads"]
        return ProbSparseAttention(width, heads, length, self.params["sampling_factor"])


class Reformer(Transformer):
    defaults: ClassVar = {"bucket_size": 8, "hash_rounds": 2}
    limits: ClassVar = {"bucket_size": POSITIVE, "hash_rounds": POSITIVE}
    spaces: ClassVar = {
        "default": SPACE
        | {"bucket_size": IntDistribution(4, 12), "hash_rounds": IntDistribution(1, 2)}
    }

    def mechanism(self, length: int) -> nn.Module:
        width, heads = self.params["d_model"], self.params["heads"]
        chunk, rounds = self.params["bucket_size"], self.params["hash_rounds"]
        return LSHAttention(width, heads, length, chunk, rounds)
