from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn import functional

from objectives.model import Setup
from objectives.models import model_class
from objectives.models.neural.layers.encoder_decoder import Distil
from objectives.models.neural.layers.mechanisms import (
    Attention,
    LSHAttention,
    ProbSparseAttention,
    join_heads,
    split_heads,
)
from objectives.models.neural.windows import Shape


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def test_prob_sparse_lets_the_peaked_queries_attend_and_gives_the_rest_the_mean():
    layer = ProbSparseAttention(8, 1, length=40, factor=1).eval()
    query, key, value = torch.randn(3, 1, 1, 40, 8)
    peaked = torch.arange(40) % 10 == 3
    query[:, :, peaked] *= 100
    attended = layer.attend(query, key, value, causal=False)[0, 0]
    full = functional.scaled_dot_product_attention(query, key, value)[0, 0]
    torch.testing.assert_close(attended[peaked], full[peaked])
    torch.testing.assert_close(attended[~peaked], value[0, 0].mean(dim=0).expand(36, -1))


@pytest.mark.parametrize(("length", "chunk"), [(21, 4), (16, 8), (5, 8), (1, 4)])
def test_lsh_is_full_attention_masked_to_a_bucket_and_two_chunks(length, chunk):
    layer = LSHAttention(12, 3, length, chunk, rounds=2).double().eval()
    days = torch.randn(2, length, 12).double()
    query, value = (split_heads(part, 3) for part in layer.projection(days).chunk(2, dim=-1))
    buckets = layer.hash(query, layer.rotations)[..., None]
    chunks = buckets.argsort(dim=-2, stable=True).argsort(dim=-2) // chunk
    seen = (buckets == buckets.mT) & ((chunks == chunks.mT) | (chunks == chunks.mT + 1))
    scores = query @ functional.normalize(query, dim=-1).mT / 2 - 1e4 * torch.eye(length)
    weights = (scores + seen.sum(dim=0).double().log()).softmax(dim=-1)
    torch.testing.assert_close(layer(days), layer.output(join_heads(weights @ value)))


@pytest.mark.parametrize(
    ("name", "mechanism", "encoded_days"),
    [
        ("transformer", Attention, 21),
        ("informer", ProbSparseAttention, 6),
        ("reformer", LSHAttention, 21),
    ],
)
def test_each_baseline_has_its_mechanism_and_only_informer_distils(name, mechanism, encoded_days):
    model = model_class(name)({"layers": 3, "heads": 3, "d_model": 32}, Setup(10, history=True))
    encoder = model.layers(Shape(11, 10, 4, 2)).encoder
    kinds = [type(layer.attention) for layer in encoder if not isinstance(layer, Distil)]
    assert kinds == [mechanism] * 3
    assert encoder(torch.randn(2, 21, 32)).shape == (2, encoded_days, 32)


@pytest.mark.parametrize("name", ["informer", "reformer", "stformer"])
def test_a_level_alone_will_do_and_a_prediction_does_not_depend_on_its_batch(name, small_dam):
    roles = small_dam.roles.model_copy(
        update={"downstream_level": None, "temperatures": (), "rainfall": ()}
    )
    record = replace(small_dam, loads=small_dam.loads[:, :1], roles=roles)
    model = model_class(name)({"epochs": 1}, Setup(20, history=True))
    model.fit(record)
    together = model.predict(record, np.array([300, 500, 700]))
    np.testing.assert_allclose(model.predict(record, np.array([500]))[0], together[1], rtol=1e-5)
