"""From `auto`'s ensemble to its outcome: the refit, the test, and what the search bought."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from optuna.trial import FrozenTrial

from objectives.models import model_class
from objectives.pictures import Picture, PlainTable
from objectives.reading.notes import counted
from objectives.threads import one_thread
from objectives.tuning.definition import prefixed
from objectives.tuning.ensemble import DEFAULT_MODEL, Ensemble
from objectives.tuning.gains import Gains
from objectives.tuning.outcome import Outcome
from objectives.tuning.tunable import TunableModel, best_first
from samplers.portfolio import FAMILY


def conclude(
    name: str,
    ensemble: Ensemble,
    tunables: Mapping[str, TunableModel],
    trials: Sequence[FrozenTrial],
) -> Outcome:
    validation, first = ensemble.validation, next(iter(tunables.values()))
    members = _members(ensemble, tunables)
    params = {"members": [_in_blend(member, tunables) for member in members]}
    r2, why = validation.value(ensemble.unflattered_errors), _explain(members, trials)
    outcome = Outcome.of(validation.task, name, params, first.setup.seed, r2, why, first.models)
    heaviest = {member["model"]: member["params"] for member in reversed(members)}
    return replace(
        outcome,
        best_params={
            key: value
            for family in reversed(heaviest)
            for key, value in prefixed(family, heaviest[family]).items()
        },
        choice=[_families_tried(trials)],
        score=validation.score,
        pooled_validation_r2=validation.scores(ensemble.unflattered_errors[-1]).pooled_r2,
        gains=_gains(ensemble, outcome, tunables),
        members=members,
    )


def _members(ensemble: Ensemble, tunables: Mapping[str, TunableModel]) -> list[dict[str, Any]]:
    """The heaviest first."""
    rows = zip(ensemble.candidates, ensemble.weights, ensemble.load_weights, strict=True)
    members: list[dict[str, Any]] = [
        {
            "trial": candidate.trial,
            "model": candidate.family,
            "params": tunables[candidate.family].fixed | candidate.params,
            "weights": weights.tolist(),
            "load_weights": load_weights.tolist(),
        }
        for candidate, weights, load_weights in rows
        if weights.any() or load_weights.any()
    ]
    return sorted(members, key=lambda member: -sum(member["weights"]))


def _in_blend(member: dict[str, Any], tunables: Mapping[str, TunableModel]) -> dict[str, Any]:
    tunable = tunables[member["model"]]
    whole = member | {"params": tunable.all_params(member["params"])}
    used = np.flatnonzero(np.add(member["weights"], member["load_weights"]))
    return whole | ({"points": used.tolist()} if tunable.model_class.fits_each_point else {})


def _explain(members: list[dict[str, Any]], trials: Sequence[FrozenTrial]) -> str:
    used = [member for member in members if any(member["weights"])]
    if len(used) == 1:
        return f"No other trial comes near trial {used[0]['trial']}, {used[0]['model']}."
    shares = pd.Series([np.mean(m["weights"]) for m in used]).groupby([m["model"] for m in used])
    mix = ", ".join(f"{k} {v:.0%}" for k, v in shares.sum().sort_values(ascending=False).items())
    return (
        f"The model averages {len(used)} of {counted(len(best_first(trials)), 'trial')}, with "
        f"weights of its own for each point: on average {mix}. Its validation R² weighs "
        "each period by the errors in the others."
    )


def _gains(ensemble: Ensemble, outcome: Outcome, tunables: Mapping[str, TunableModel]) -> Gains:
    validation, task = ensemble.validation, ensemble.validation.task
    kind = model_class(DEFAULT_MODEL)
    untuned = (
        each.packed_errors
        for each in ensemble.candidates
        if each.is_default and tunables[DEFAULT_MODEL].all_params(each.params) == kind.defaults
    )
    packed = next(untuned, None)
    model = kind({}, task.setup())
    with one_thread():
        errors = validation.unpack(packed) if packed else validation.measure(lambda: model)
        model.fit(task.tuning_record)
        days = replace(outcome.searched, model=model).forecast(task.record, task.test)
    predicted = days["predicted"].to_numpy().reshape(len(task.test), -1)
    maes = {
        "validation": np.exp(validation.log_maes(ensemble.unflattered_errors)),
        "untuned_validation": np.exp(validation.log_maes(errors.usual)),
        "test": outcome.scores.per_point["mae"],
        "untuned_test": task.score(task.test, predicted).per_point["mae"],
    }
    return Gains(DEFAULT_MODEL, pd.DataFrame(maes), validation.rounding)


def _families_tried(trials: Sequence[FrozenTrial]) -> Picture:
    tried = [trial.params.get(FAMILY) for trial in trials]
    rows: dict[str, dict[str, Any]] = {}
    for best in best_first(trials):
        name = best.params[FAMILY]
        row = {"trials": tried.count(name), "best trial": best.number, "validation R²": best.value}
        rows.setdefault(name, row)
    return PlainTable(
        "Model families tried",
        "Each family is tried once untuned. The better it ranks, the more trials follow.",
        pd.DataFrame.from_dict(rows, orient="index").rename_axis(FAMILY),
    )
