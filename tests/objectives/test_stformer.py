import numpy as np
import pytest
import torch
from optuna.trial import FixedTrial
from torch.utils.flop_counter import FlopCounterMode

from objectives.model import Setup
from objectives.models.neural.layers.point_variables import PointSTformer
from objectives.models.neural.layers.spatiotemporal_transformer import (
    Architecture,
    SpatiotemporalTransformer,
)
from objectives.models.neural.stformer import KalmanSTformer, STformer
from objectives.models.neural.windows import Shape
from objectives.objective import DamObjective
from objectives.pictures import Heatmap
from objectives.settings import TaskSettings
from objectives.task import Task
from objectives.tuning.spaces import resolve_space
from tests.objectives.plain_stformer import PlainPointSTformer, PlainSTformer

SWITCHES = ("patch_embedding", "spatial_attention", "scale_fusion")
TABLE_2 = {"patch_length": (7, 30), "routers": (1, 10), "heads": (2, 10), "layers": (2, 8)}
WIDTHS = (64, 128, 256, 512)


def random_inputs(shape, batch=2):
    days = shape.window + shape.horizon
    past = torch.randn(batch, shape.window, shape.points)
    return torch.randn(batch, days, shape.loads), past, torch.rand_like(past)


def shaken(shape, size, kind=SpatiotemporalTransformer):
    """A network with no zero or tied weights left, behind which a fault could hide."""
    torch.manual_seed(0)
    network = kind(shape, size)
    with torch.no_grad():
        for weight in network.parameters():
            weight += (torch.rand_like(weight) - 0.5) * weight.shape[-1] ** -0.5
    return network


def table_2_points():
    yield Shape(30, 30, 3, 2), Architecture(17, 2, 9, 4, 512)
    yield Shape(30, 1, 3, 1), Architecture(7, 1, 2, 2, 64)
    yield Shape(5, 45, 3, 2), Architecture(30, 10, 10, 8, 64)
    rng = np.random.default_rng(0)
    for width in (64, 64, 64, 64, 64, 128, 128, 128, 256):
        sizes = {name: int(rng.integers(low, high + 1)) for name, (low, high) in TABLE_2.items()}
        shape = Shape(*rng.integers(1, [90, 50, 6, 4]).tolist())
        yield shape, Architecture(**sizes, d_model=width)


def fitted(record, kind=STformer, **params):
    model = kind({"epochs": 1, "batch_size": 64} | params, Setup(20, history=True))
    model.fit(record)
    return model


def test_the_paper_space_is_table_2():
    space, _ = resolve_space(STformer, "paper", {})
    assert space.pop("d_model").choices == WIDTHS
    ranges = {name: (distribution.low, distribution.high) for name, distribution in space.items()}
    assert ranges == TABLE_2 | {"epochs": (50, 200)}


@pytest.mark.parametrize(("shape", "size"), list(table_2_points()))
def test_points_all_over_table_2_run_and_agree_with_the_equations(shape, size):
    network, inputs = shaken(shape, size), random_inputs(shape)[:1]
    with torch.no_grad():
        predicted, expected = network(*inputs), PlainSTformer(network)(*inputs)
    assert predicted.shape == (2, shape.window + shape.horizon, shape.loads)
    torch.testing.assert_close(predicted, expected, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("off", [None, *SWITCHES])
@pytest.mark.parametrize("shape", [Shape(23, 11, 4, 2), Shape(4, 3, 4, 2)])
@pytest.mark.parametrize(
    ("kind", "plain", "count"),
    [(SpatiotemporalTransformer, PlainSTformer, 1), (PointSTformer, PlainPointSTformer, 3)],
)
def test_outputs_and_gradients_agree_with_the_equations_and_every_input_counts(
    shape, off, kind, plain, count
):
    size = Architecture(5, 3, 3, 3, 16, **{name: name != off for name in SWITCHES})
    network = shaken(shape, size, kind).double()
    inputs = [part.double().requires_grad_() for part in random_inputs(shape, batch=3)[:count]]
    results = []
    for module in network, plain(network):
        predicted = module(*inputs)
        gradients = torch.autograd.grad(predicted.square().sum(), [*inputs, *network.parameters()])
        results.append((predicted, *gradients))
    torch.testing.assert_close(*results)
    assert all((gradient != 0).all() for gradient in results[0][1 : count + 1])


def test_cost_grows_linearly_from_50_to_500_variables():
    def operations(variables):
        shape = Shape(30, 30, variables, 6)
        network = SpatiotemporalTransformer(shape, Architecture(15, 2, 2, 2, 16))
        with FlopCounterMode(display=False) as counter:
            network(random_inputs(shape, batch=1)[0]).sum().backward()
        return counter.get_total_flops()

    few, between, many = map(operations, (50, 275, 500))
    assert many - between == between - few
    assert 5 * few < many <= 10 * few


def test_a_paper_trial_has_every_instrument_as_a_variable_and_no_regression(small_dam):
    task = Task(small_dam, TaskSettings(horizon=20))
    objective = DamObjective(task, "stformer", "paper", {"epochs": 1, "window": 4})
    params = {"patch_length": 17, "routers": 2, "heads": 9, "layers": 2, "d_model": 64}
    assert np.isfinite(objective(FixedTrial(params)))
    model = objective.build(params)
    assert model.estimate_fit_seconds(task.training_record) > 0
    assert model.regression is None
    assert "regression" not in model.inputs
    assert "kalman regression" not in STformer({}, model.setup).inputs
    assert "corrects a kalman regression" in KalmanSTformer({}, model.setup).inputs
    assert "trained on a kalman" in STformer({"resampled_share": 0.5}, model.setup).inputs
    names = [variable.name for variable in model.learner.variables(small_dam)]
    assert names == [*small_dam.roles.loads, "θ", "ln θ"]


def test_bf16_is_for_wide_networks_on_hardware_that_has_it_and_trains_alike(small_dam, monkeypatch):
    def prepared(hardware, width):
        monkeypatch.setattr(
            "objectives.models.neural.attention_networks.has_fast_bf16", lambda device: hardware
        )
        model = STformer({"d_model": width}, Setup(20, history=True)).learner
        model.prepare(small_dam)
        return model, model.build(model.shape)

    assert not prepared(False, 128)[1].bf16
    assert prepared(True, 128)[1].bf16
    model, network = prepared(True, 32)
    assert not network.bf16

    network.network = shaken(model.shape, Architecture(7, 2, 3, 2, 32))
    inputs = model.windows(small_dam).inputs(torch.tensor([100, 400]))
    gradients, predictions = [], []
    for network.bf16 in False, True:
        parts = torch.autograd.grad(network.train()(*inputs).square().mean(), network.parameters())
        gradients.append(torch.cat([part.flatten() for part in parts]))
        predictions.append(network.eval()(*inputs))
    assert 0 < (gradients[1] - gradients[0]).norm() < 0.1 * gradients[0].norm()
    assert torch.equal(*predictions)


@pytest.mark.parametrize("kind", [STformer, KalmanSTformer])
def test_attention_maps_are_weights_over_named_variables(small_dam, kind):
    model = fitted(small_dam, kind, window=15, patch_length=15)
    maps, corrects = model.attention(small_dam, np.arange(600, 1000, 20)), kind is KalmanSTformer
    assert maps.points == small_dam.roles.points
    assert (maps.variables[-2:] == maps.points) == corrects
    assert maps.first_days.tolist() == [-15, 0, 15]
    np.testing.assert_allclose(maps.temporal.sum(axis=(1, 2)), 1, rtol=1e-5)
    np.testing.assert_allclose(maps.spatial.sum(axis=1), 1, rtol=1e-5)
    shares = maps.shares()
    assert list(shares) == ["water", "temperature", "ageing"]
    np.testing.assert_allclose(shares.sum(axis=1), 1)
    assert len(maps.pictures()) == 4
    assert all("not cause" in picture.caption for picture in maps.pictures())
    assert all(("only that correction" in each.caption) == corrects for each in maps.pictures())


def test_the_spatial_map_finds_the_one_variable_that_the_routers_read():
    network = shaken(Shape(4, 4, 3, 1), Architecture(4, 2, 2, 2, 8))
    layer = network.encoder[0].spatial
    tokens = torch.zeros(2, 1, 3, 8)
    tokens[:, :, 2] = 1
    with torch.no_grad():
        layer.routers.fill_(1)
        layer.gather.projection.weight.fill_(1)
    torch.testing.assert_close(layer.weights(tokens)[..., 2], torch.ones(2, 1, 3))


@pytest.mark.parametrize("off", SWITCHES)
@pytest.mark.parametrize("kind", [STformer, KalmanSTformer])
def test_each_ablation_changes_the_network_and_still_draws_its_attention(small_dam, kind, off):
    whole, ablated = fitted(small_dam, kind), fitted(small_dam, kind, **{off: False})
    origins = np.array([700, 900])
    assert not np.allclose(whole.predict(small_dam, origins), ablated.predict(small_dam, origins))
    first = ablated.pictures(small_dam, origins)[0]
    assert isinstance(first, Heatmap)
    assert first.data.to_numpy().sum() == pytest.approx(1, rel=1e-5)
