import numpy as np
import optuna
from optuna.distributions import CategoricalDistribution, FloatDistribution
from optuna.trial import TrialState, create_trial

from samplers import GuidedSAOSampler
from samplers.core import schedule
from samplers.core.curves import EPOCHS, Outlook
from samplers.core.encoding import Encoding
from samplers.core.evidence import Evidence, informative
from samplers.core.pauses import CONTINUES, PAUSED
from samplers.core.trial_index import TrialIndex
from samplers.pausing import PausingPruner
from samplers.portfolio import FAMILY, Family, PortfolioSampler

SPACE = {FAMILY: CategoricalDistribution(["a", "b"]), "x": FloatDistribution(0, 1)}
STATES = {3: TrialState.PRUNED, 20: TrialState.COMPLETE}


def training(final, steps, family="a", x=0.5, state=None, **system):
    curve = {epoch: final + 2 / epoch for epoch in range(1, steps + 1)}
    state = STATES[steps] if state is None else state
    return create_trial(
        state=state,
        value=curve[steps] if state.is_finished() else None,
        params={FAMILY: family, "x": x},
        distributions=SPACE,
        intermediate_values=curve,
        user_attrs={EPOCHS: 20},
        system_attrs=({PAUSED: []} if state == TrialState.PRUNED else {}) | system,
    )


def study_of(*trials, **options):
    study = optuna.create_study(**options)
    study.add_trials(trials)
    return study


def choice(*trials, **system):
    study = study_of(*trials, create_trial(state=TrialState.RUNNING, system_attrs=system))
    chosen = PausingPruner(within=FAMILY).to_continue(study, study.trials[-1])
    return chosen and chosen.number


def opening(count=12):
    return [training(5, 20), *(training(20 + n, 3) for n in range(count))]


def test_the_most_promising_goes_on_once_and_a_hopeless_one_never():
    assert choice(*opening()) is None
    hopeful = [*opening(), training(2, 3), training(1, 3)]
    assert choice(*hopeful) == 14
    running = training(1, 4, state=TrialState.RUNNING, **{CONTINUES: 14})
    assert choice(*hopeful, running) == 13
    assert choice(*hopeful, training(30, 3, **{PAUSED: [14]})) == 13


def test_new_configurations_keep_their_share_until_the_study_closes():
    trials = [*opening(), training(6, 20), training(7, 20), training(1, 3)]
    assert choice(*trials) is None
    assert choice(*trials, **{schedule.LENGTH: 18}) == 15


def test_each_family_is_held_against_its_own_best():
    assert choice(*opening(20), training(50, 20, "b"), training(40, 3, "b")) == 22


def test_until_one_has_completed_only_the_oldest_trial_runs_on():
    study = study_of(*(training(final, 3, state=TrialState.RUNNING) for final in (9, 1)))
    assert [PausingPruner().pause(study, trial) for trial in study.trials] == [None, [1]]


def test_an_enqueued_trial_is_not_paused():
    hopeful = [
        training(1, 3, state=TrialState.RUNNING, **own) for own in ({}, {"fixed_params": {}})
    ]
    study = study_of(training(5, 20), *hopeful)
    assert [PausingPruner().pause(study, trial) for trial in study.trials[1:]] == [[1], None]


def test_the_surrogate_sees_each_training_once_and_a_paused_one_may_lead():
    study = study_of(
        training(5, 20), training(3, 3), training(3, 20, **{CONTINUES: 1}), training(1, 3)
    )
    index = TrialIndex(study.directions)
    index.update(study.trials)
    results, encoding = informative(index), Encoding(SPACE)
    evidence = Evidence(encoding, results, np.zeros((3, encoding.width)), study.directions)
    assert [result.trial.number for result in evidence.results] == [3, 2, 0]


def test_a_family_of_a_portfolio_sees_each_training_once():
    seen = []

    class Watching(GuidedSAOSampler):
        def before_trial(self, study, trial):
            seen.extend((len(t.intermediate_values), t.system_attrs) for t in study.trials[:-1])

    families = {name: Family({"x": SPACE["x"]}, {"x": 0.5}) for name in "ab"}
    trials = training(9, 20, "b"), training(3, 3), training(3, 20, **{CONTINUES: 1}), training(4, 3)
    study = study_of(*trials, sampler=PortfolioSampler(families, Watching, 20, 0))
    study.enqueue_trial({FAMILY: "a"})
    study.ask(SPACE)
    assert seen == [(20, {}), (3, {PAUSED: []})]


def test_the_outlook_learns_where_in_the_space_curves_go_on_falling():
    trials = [training(1, 20, x=x) for x in (0, 0.1, 0.9, 1)]
    for late in trials[2:]:
        late.value = 0.5
    *_, low, high = Outlook(
        [*trials, training(1, 3, x=0.05), training(1, 3, x=0.95)], "minimize"
    ).losses()
    assert high < 0.7 < 0.9 < low
