"""Runs a population algorithm as an Optuna sampler, with no worker waiting for another."""

import secrets
import threading
from abc import abstractmethod
from collections.abc import Callable, Iterator
from itertools import chain, islice
from numbers import Integral
from typing import Any

import numpy as np
from optuna import Study
from optuna.distributions import BaseDistribution
from optuna.samplers import BaseSampler
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from samplers.core import schedule
from samplers.core.encoding import Encoding, Space, codec, random_coordinates
from samplers.core.internals import given_params, read_trials, write_attributes
from samplers.core.member_state import MemberState
from samplers.core.novelty import can_coincide, claimed, detours
from samplers.core.trial_index import TrialIndex
from samplers.plan import dwindling_explorers, group_of
from samplers.population import Move, Population, Turn

SMALLEST_POPULATION = 3
REDRAWS = 16
"""Further moves asked of an algorithm while each leads to a configuration that is taken."""
LEAST_RANKED = 2
"""Until so many trials have finished without failing, members keep making first moves."""


def whole_number(name: str, value: int | None, least: int) -> int | None:
    """The option `name` as an int of at least `least`, or None if it is unset."""
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
        raise ValueError(f"{name} must be a whole number of at least {least}, not {value!r}")
    return int(value)


class PopulationSampler(BaseSampler):
    """The base of the population samplers. A subclass supplies `moves`.

    A subclass must keep no state of its own: every worker, and a resumed study, works the
    population out from the trials. Set `dual_population` to False for one that has no groups.

    Args:
        n_trials: The length of the whole study, over all workers. It paces the schedules.
        population_size: By default it follows `n_trials`, and a resumed study keeps its own.
        seed: Every worker may use the same one.
        search_space: The distributions, if known. Otherwise they are learnt from the trials.
    """

    dual_population = True
    _trials: TrialIndex
    _population: Population
    _read_for: FrozenTrial | None

    def __init__(
        self,
        *,
        n_trials: int | None = None,
        population_size: int | None = None,
        seed: int | None = None,
        search_space: Space | None = None,
    ) -> None:
        self._n_trials = whole_number("n_trials", n_trials, 1) or schedule.USUAL_TRIALS
        self._size = whole_number("population_size", population_size, SMALLEST_POPULATION)
        seed = whole_number("seed", seed, 0)
        self._seed = secrets.randbits(64) if seed is None else seed
        self._declared = Encoding({n: d for n, d in (search_space or {}).items() if not d.single()})
        self._start_cache()

    @abstractmethod
    def moves(self, population: Population, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        """Yield where the member may go. The first move to an untried configuration is taken.

        Args:
            population: The positions of the finished trials.
            turn: Who moves, and how far the search has come.
            rng: The only source of randomness, seeded for this trial.
        """

    def first_moves(self, width: int, turn: Turn, rng: np.random.Generator) -> Iterator[Move]:
        """Like `moves`, while there is no population yet. A position has `width` coordinates."""
        while True:
            yield Move(rng.uniform(-1, 1, width))  # eq. 21

    def default_size(self, n_trials: int) -> int:
        """The number of members in a study of `n_trials`, unless `population_size` is given."""
        return schedule.default_size(n_trials)

    def explorers(self, size: int, generation: int, progress: float) -> int:
        """How many of the `size` members explore in a `generation` that starts at `progress`."""
        return dwindling_explorers(size, progress)

    def before_trial(self, study: Study, trial: FrozenTrial) -> None:
        # An enqueued trial may never be sampled, yet it takes a turn like any other.
        if given_params(trial) and not MemberState.of(trial):
            with self._lock:
                self._read(study)
                turn = self._turn(trial)
            state = MemberState(turn.size, turn.slot, turn.generation, turn.group, {}, {})
            write_attributes(study, trial, {}, state.user_attributes())

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            self._read(study)
            self._read_for = trial
            return dict(sorted((self._trials.space() | self._declared.space).items()))

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            if self._read_for is not trial:  # else the space was inferred just now: save a read
                self._read(study)
            self._read_for = None
            turn = self._turn(trial)
            population = self._population_in(search_space, turn.size)
            encoding = population.encoding
            if inherited := MemberState.of(trial):
                return encoding.decode(encoding.vector(inherited.position, trial.number))
            rng = np.random.default_rng([self._seed, trial.number])
            move, untried = self._choose(population, turn, trial, rng)
            while True:
                velocity = {} if move.velocity is None else encoding.by_name(move.velocity)
                position = encoding.by_name(move.position)
                state = MemberState(
                    turn.size, turn.slot, turn.generation, turn.group, position, velocity
                )
                write_attributes(study, trial, state.system_attributes(), state.user_attributes())
                if not untried or not self._collides(study, trial, move, encoding):
                    return encoding.decode(move.position)
                # If both always gave way, they would meet again on the next best configuration.
                if rng.random() < 0.5:
                    population = self._population_in(search_space, turn.size)  # it was read anew
                    move, untried = self._choose(population, turn, trial, rng)

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        """Serves a parameter that no trial has used yet, or whose range has just changed."""
        part, state = codec(param_distribution), MemberState.of(trial)
        if state and len(state.position.get(param_name, ())) == part.width:
            return part.decode(np.array(state.position[param_name]))
        return part.decode(random_coordinates(param_name, part.width, self._seed, trial.number))

    def _choose(
        self, population: Population, turn: Turn, trial: FrozenTrial, rng: np.random.Generator
    ) -> tuple[Move, bool]:
        """The move to make, and whether its configuration is untried."""
        encoding = population.encoding
        if encoding.width and turn.generation and len(self._trials.ranked) >= LEAST_RANKED:
            self._trials.choose_trade_off(rng)
            drawn = self.moves(population, turn, rng)
        else:
            drawn = self.first_moves(encoding.width, turn, rng)
        moves = (self._confined(move, encoding, rng) for move in drawn)
        if (first := next(moves, None)) is None:
            raise ValueError(f"{type(self).__name__} yields no move")
        further = (Move(spot, first.velocity) for spot in detours(first.position, encoding, rng))
        is_free = self._vacancy_test(trial, encoding)
        free = next(filter(is_free, chain([first], islice(moves, REDRAWS), further)), None)
        return free or first, free is not None

    def _confined(self, move: Move, encoding: Encoding, rng: np.random.Generator) -> Move:
        """A subclass's mistake is named here, before it is stored on a trial."""
        name, width = type(self).__name__, encoding.width
        if not isinstance(move, Move):
            raise TypeError(f"{name} must yield each Move, but gives a {type(move).__name__}")
        for field, vector in move._asdict().items():
            if vector is not None and (np.shape(vector) != (width,) or np.isnan(vector).any()):
                raise ValueError(f"{name} yields the {field} {vector}, not {width} numbers")
        return Move(encoding.confine(np.asarray(move.position, float), rng), move.velocity)

    def _collides(self, study: Study, trial: FrozenTrial, move: Move, encoding: Encoding) -> bool:
        """Whether another process chose the same meanwhile. Each writes its choice before it
        looks, so at least one of the two sees the other."""
        if not can_coincide(move.position, self._trials.tried, encoding):
            return False
        self._read(study)
        return not self._vacancy_test(trial, encoding)(move)

    def _vacancy_test(self, trial: FrozenTrial, encoding: Encoding) -> Callable[[Move], bool]:
        tried, given = self._trials.tried, given_params(trial)
        others = [other for other in self._trials.unfinished if other.number != trial.number]
        running = claimed(others, tried, encoding)

        def is_free(move: Move) -> bool:
            params = encoding.decode(move.position) | given
            return not (
                tried.holds(params, encoding.space) or running.holds(params, encoding.space)
            )

        return is_free

    def _turn(self, trial: FrozenTrial) -> Turn:
        size = self._size or self._trials.first_size or self.default_size(self._n_trials)
        place = self._trials.turn(trial.number)
        generation, slot = divmod(place, size)
        length = int(schedule.length(trial, self._n_trials))
        progress = schedule.progress(place, length)
        group = None
        if self.dual_population:
            started = schedule.progress(generation * size, length)
            explorers = self.explorers(size, generation, started)
            group = group_of(slot, size, generation, explorers)
        return Turn(trial.number, size, slot, generation, progress, group)

    def _read(self, study: Study) -> None:
        trials = read_trials(study)
        if not self._trials.describes(trials, study.directions):
            self._trials = TrialIndex(study.directions)
        self._trials.update(trials)

    def _population_in(self, space: Space, size: int) -> Population:
        known = self._population
        if (known.trials, known.encoding.space, known.size) != (self._trials, space, size):
            self._population = Population(self._trials, Encoding(space), size)
        return self._population

    def _start_cache(self) -> None:
        self._lock = threading.Lock()
        self._trials = TrialIndex([StudyDirection.MINIMIZE])
        self._population = Population(self._trials, self._declared, 0)
        self._read_for = None

    def __getstate__(self) -> dict[str, Any]:
        """Optuna users copy samplers into other processes, and a lock cannot be copied."""
        cache = ("_lock", "_trials", "_population", "_read_for")
        return {name: value for name, value in vars(self).items() if name not in cache}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start_cache()


class OptionallyDualSampler(PopulationSampler):
    """An algorithm that can run as one population, or as two groups with their own settings.

    Args:
        n_trials: As for `PopulationSampler`, like the next three.
        population_size: The number of members.
        seed: Of all its random numbers.
        search_space: The distributions, if known.
        dual_population: Split each generation into two groups, which `Turn.group` names. By
            default only SAO does.
    """

    dual_population = False

    def __init__(
        self,
        *,
        n_trials: int | None = None,
        population_size: int | None = None,
        seed: int | None = None,
        search_space: Space | None = None,
        dual_population: bool | None = None,
    ) -> None:
        super().__init__(
            n_trials=n_trials, population_size=population_size, seed=seed, search_space=search_space
        )
        if dual_population not in (None, True, False):
            raise ValueError(f"dual_population must be true or false, not {dual_population!r}")
        if dual_population is not None:
            self.dual_population = dual_population
