"""Paper 1's attention baselines. They differ only in how the encoder attends."""

from typing import ClassVar

from optuna.distributions import IntDistribution
from torch import nn

from objectives.limits import POSITIVE
from objectives.model import Space
from objectives.models.neural.attention import (
    ATTENTION_SPACE,
    ON_KALMAN_DEFAULTS,
    ON_KALMAN_SPACE,
    AttentionModel,
)
from objectives.models.neural.layers.encoder_decoder import EncoderDecoder
from objectives.models.neural.layers.mechanisms import Attention, LSHAttention, ProbSparseAttention
from objectives.models.neural.layers.point_variables import PointEncoderDecoder
from objectives.models.neural.windows import Shape

WINDOW: Space = {"window": IntDistribution(14, 45)}
SAMPLING: Space = {"sampling_factor": IntDistribution(1, 5)}
HASHING: Space = {"bucket_size": IntDistribution(4, 12), "hash_rounds": IntDistribution(1, 2)}


class Transformer(AttentionModel):
    spaces: ClassVar = {"default": ATTENTION_SPACE}
    distils: ClassVar[bool] = False

    def mechanism(self, length: int) -> nn.Module:
        return Attention(self.params["d_model"], self.params["heads"])

    def layers(self, shape: Shape) -> nn.Module:
        kind = PointEncoderDecoder if self.params["point_variables"] else EncoderDecoder
        width, heads, layers = (self.params[name] for name in ("d_model", "heads", "layers"))
        return kind(shape, width, heads, layers, self.mechanism, self.distils)


class Informer(Transformer):
    defaults: ClassVar = {"sampling_factor": 3}
    limits: ClassVar = {"sampling_factor": POSITIVE}
    spaces: ClassVar = {"default": ATTENTION_SPACE | SAMPLING}
    distils = True

    def mechanism(self, length: int) -> nn.Module:
        width, heads = self.params["d_model"], self.params["heads"]
        return ProbSparseAttention(width, heads, length, self.params["sampling_factor"])


class Reformer(Transformer):
    defaults: ClassVar = {"bucket_size": 8, "hash_rounds": 2}
    limits: ClassVar = {"bucket_size": POSITIVE, "hash_rounds": POSITIVE}
    spaces: ClassVar = {"default": ATTENTION_SPACE | HASHING}

    def mechanism(self, length: int) -> nn.Module:
        width, heads = self.params["d_model"], self.params["heads"]
        chunk, rounds = self.params["bucket_size"], self.params["hash_rounds"]
        return LSHAttention(width, heads, length, chunk, rounds)


class KalmanTransformer(Transformer):
    defaults: ClassVar = ON_KALMAN_DEFAULTS
    spaces: ClassVar = {"default": ON_KALMAN_SPACE | WINDOW}


class KalmanInformer(Informer):
    defaults: ClassVar = ON_KALMAN_DEFAULTS
    spaces: ClassVar = {"default": ON_KALMAN_SPACE | WINDOW | SAMPLING}


class KalmanReformer(Reformer):
    defaults: ClassVar = ON_KALMAN_DEFAULTS
    spaces: ClassVar = {"default": ON_KALMAN_SPACE | WINDOW | HASHING}
