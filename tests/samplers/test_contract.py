"""The shipped contract tests pass sound samplers and name what is wrong with broken ones."""

import re
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import optuna
import pytest

from samplers import GWOSampler, Move, PopulationSampler
from samplers.testing import check_sampler
from samplers.testing.studies import bowl, configurations, mixed, run
from tests.samplers.saved import gwo_0_1_0
from tests.samplers.studies import ALL, DUAL


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("kind", ALL + DUAL)
def test_our_samplers_keep_the_contract(kind):
    assert check_sampler(kind) is None


def test_optunas_samplers_keep_the_contract():
    assert check_sampler(optuna.samplers.TPESampler) is None
    assert check_sampler(optuna.samplers.RandomSampler, skip="beats_random_search") is None


def test_the_example_keeps_the_contract_without_pytest():
    example = Path(__file__).parents[2] / "examples" / "differential_evolution.py"
    code = "import sys, runpy; sys.modules['pytest'] = None; "
    code += f"runpy.run_path({str(example)!r}, run_name='__main__')"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=False)
    assert (done.stderr, done.returncode) == ("", 0)
    assert "passes" in done.stdout


def test_the_manuals_sampler_keeps_the_contract():
    manual = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")
    names = {}
    exec(re.findall(r"## Your own sampler.*?```python\n(.*?)```", manual, re.DOTALL)[0], names)
    assert check_sampler(names["Closing"]) is None


def test_a_subclass_copied_from_release_0_1_0_searches_as_ours_does():
    kinds = gwo_0_1_0.GWOSampler, GWOSampler
    theirs, ours = (run(kind(seed=0, dual_population=True), mixed, 25) for kind in kinds)
    assert configurations(theirs) == configurations(ours)


class Circling(PopulationSampler):
    """Sound as it is. Each subclass breaks it in one way."""

    def moves(self, population, turn, rng):
        centre = self.centre(population)
        yield Move(centre + self.noise(rng, len(centre)))

    def centre(self, population):
        return population.leaders(1)[0]

    def noise(self, rng, width):
        return rng.normal(0, 0.1, width)


class Unseeded(Circling):
    def noise(self, rng, width):
        return np.random.default_rng().normal(0, 0.1, width)


class Remembering(Circling):
    calls = 0

    def noise(self, rng, width):
        self.calls += 1
        return rng.normal(0, 0.3 / self.calls, width)


class ByValue(Circling):
    def centre(self, population):
        valued = [each for each in population.trials.ranked if each.trial.value is not None]
        return population.positions([min(valued, key=lambda each: each.trial.value)])[0]


class ByLoss(Circling):
    def centre(self, population):
        return population.positions([min(population.trials.ranked, key=lambda r: r.rank.loss)])[0]


class Dividing(Circling):
    def centre(self, population):
        best, *_, worst = population.trials.ranked
        return super().centre(population) + 0 / (worst.rank.loss - best.rank.loss)


class Fragile(Circling):
    def centre(self, population):
        return super().centre(population) + 0 * sum(m.trial.value for m in population.members())


class Aimless(Circling):
    def noise(self, rng, width):
        return rng.normal(0, 2, width)


class Repeating(Circling):
    def sample_relative(self, study, trial, search_space):
        return study.trials[0].params


class Overshooting(optuna.samplers.RandomSampler):
    def sample_independent(self, study, trial, name, distribution):
        return super().sample_independent(study, trial, name, distribution) * (1 + (name == "x"))


def test_the_sampler_that_the_broken_ones_start_from_is_sound():
    assert check_sampler(Circling) is None


@pytest.mark.parametrize(
    ("broken", "checks"),
    [
        (Unseeded, {"repeats_with_its_seed"}),
        (lambda: Circling(seed=0), {"repeats_with_its_seed"}),
        (Remembering, {"resumes_exactly"}),
        (ByValue, {"maximizing_mirrors_minimizing", "beats_random_search"}),
        (ByLoss, {"ignores_infeasible_values"}),
        (Dividing, {"survives_degenerate_values"}),
        (Fragile, {"survives_failed_and_pruned_trials"}),
        (Aimless, {"beats_random_search"}),
        (Repeating, {"spreads_parallel_trials", "tries_a_whole_grid_before_repeating"}),
        (Overshooting, {"stays_in_range"}),
    ],
)
def test_a_broken_sampler_is_caught(broken, checks):
    with pytest.raises(AssertionError) as caught:
        check_sampler(broken)
    assert checks <= set(re.findall(r"^  (\w+): ", str(caught.value), re.MULTILINE))


@pytest.mark.parametrize(
    ("moves", "message"),
    [
        (Move(np.zeros(2)), "must yield each Move, but gives a ndarray"),
        ([], "yields no move"),
        ([Move(np.zeros((1, 2)))], r"position \[\[0. 0.\]\], not 2 numbers"),
        ([Move(np.full(2, np.nan))], r"position \[nan nan\], not 2 numbers"),
        ([Move(np.zeros(2), np.zeros(3))], "velocity"),
    ],
)
def test_a_bad_move_is_named(moves, message):
    kind = type("Mine", (PopulationSampler,), {"moves": lambda *_: moves})
    with pytest.raises((TypeError, ValueError), match=f"Mine .*{message}"):
        run(kind(population_size=3), bowl, 4)


def test_changing_a_position_in_place_does_not_change_the_population():
    class InPlace(PopulationSampler):
        def moves(self, population, turn, rng):
            for slot in range(turn.size):
                best = population.member(slot, rng).best
                best += rng.normal(0, 0.1, len(best))
            yield Move(best)

    assert check_sampler(InPlace, skip=["beats_random_search"]) is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (partial(check_sampler, GWOSampler()), "pass the class GWOSampler"),
        (partial(check_sampler, GWOSampler, skip=["resumes"]), "unknown check 'resumes'"),
    ],
)
def test_a_wrong_call_is_explained(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
