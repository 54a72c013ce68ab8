"""Each move equation against numbers worked out on paper."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from samplers import SAOSampler, ga, gwo, pso, sao
from samplers.core import schedule
from samplers.population import Member, Turn

MEMBERS = np.array([[0.5, -0.5], [0.1, 0.3], [-0.2, 0.6], [0.4, 0.4]])


class Rigged:
    """Stands in for both the population and the random numbers of one SAO move."""

    def members(self):
        return MEMBERS

    def positions(self, members):
        return members

    def leaders(self, count):
        return np.array([[0.6, -0.4]])

    def member(self, slot, rng):
        return Member(MEMBERS[slot], None, None)

    def choice(self, pool):
        return pool[3]

    def uniform(self, low, high):
        return low + 0.25 * (high - low)

    def standard_normal(self, size):
        return np.array([1.0, -2.0])


@pytest.mark.parametrize(
    ("progress", "rate"),
    [(0, 0.35), (0.5, (0.35 + 0.25 * 0.648721 / 1.718282) * 0.606531), (1, 0.6 * 0.367879)],
)
def test_melt_rate(progress, rate):
    assert sao.melt_rate(progress) == pytest.approx(rate, rel=1e-5)


def test_elite_pool():
    pool = sao.elite_pool(np.array([0.6, -0.4]), MEMBERS)
    assert_allclose(pool, [[0.6, -0.4], [0.1, 0.3], [-0.2, 0.6], [0.3, -0.1]])


# For the last member: G - Z = (0.2, -0.8), and centroid - Z = (-0.2, -0.2).
@pytest.mark.parametrize(
    ("group", "expected"),
    [
        ("explore", [0.2, 0.6]),  # (0.3, -0.1) + (1, -2) * (-0.1, -0.35), with theta 0.25
        ("exploit", [-0.19, -0.34]),  # 0.35 * (0.6, -0.4) + (1, -2) * (-0.4, 0.1), with theta -0.5
    ],
)
def test_sao_move(group, expected):
    turn = Turn(number=7, size=4, slot=3, generation=1, progress=0, group=group)
    assert_allclose(next(SAOSampler().moves(Rigged(), turn, Rigged())).position, expected)


def test_sao_gains_one_explorer_a_generation():
    assert [SAOSampler().explorers(6, g, 0) for g in range(7)] == [3, 3, 4, 5, 6, 6, 6]


def test_wolf_move():
    leaders = np.array([[0.5], [0.2], [-0.4]])
    r1, r2 = np.array([[0.75], [0.25], [1.0]]), np.array([[0.5], [1.0], [0.25]])
    # A = (0.5, -0.5, 1) and D = (0.4, 0.3, 0.3), so the three steps end at 0.3, 0.35 and -0.7.
    assert_allclose(gwo.hunt(np.array([0.1]), leaders, 1.0, r1, r2), [-0.05 / 3])


def test_reach_falls_from_two_to_zero():
    assert [gwo.reach(progress, None) for progress in (0, 0.25, 1)] == [2, 1.5, 0]
    assert gwo.reach(0.5, "exploit") < 1 < gwo.reach(0.5, "explore")


def test_particle_move_with_its_speed_limit_and_a_wall():
    move = pso.fly(
        position=np.array([0.0, -0.5, 0.9]),
        velocity=np.array([0.2, 0.4, 0.4]),
        own_best=np.array([0.2, 0.5, 0.9]),
        swarm_best=np.array([-0.4, 0.5, 0.9]),
        settings=pso.Flight(inertia=0.5, cognitive=1.0, social=2.0, speed_limit=0.6),
        r1=np.full(3, 0.5),
        r2=np.full(3, 0.125),
    )
    # 0.1 + 0.1 - 0.1; 0.2 + 0.5 + 0.25, limited to 0.6; 0.2, which overshoots and rebounds.
    assert_allclose(move.velocity, [0.1, 0.6, -0.1])
    assert_allclose(move.position, [0.1, 0.1, 1.0])


def test_tournament_crossover_and_mutation():
    assert_allclose(ga.tournament(MEMBERS, np.array([3, 1, 2])), [0.1, 0.3])
    child = ga.blend(np.zeros(3), np.full(3, 0.4), 0.5, np.array([0, 0.5, 1]))
    assert_allclose(child, [-0.2, 0.2, 0.6])
    settings = ga.Breeding(tournament=2, overshoot=0.5, mutations=1, spread=0.1)
    mutant = ga.mutate(child, settings, np.array([0.3, 0.4, 0.0]), np.array([1.0, 1.0, -2.0]))
    assert_allclose(mutant, [-0.1, 0.2, 0.4])


def test_the_schedule_doubles_past_its_end():
    assert [schedule.progress(t, 40) for t in (0, 30, 40, 60, 80)] == [0, 0.75, 0.5, 0.75, 0.5]
