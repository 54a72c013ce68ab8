"""Compare samplers on one study, on several, or on a suite of test functions."""

from collections.abc import Sequence
from typing import Any

from objectives.errors import InputError
from optsvc.api.comparing_on_studies import compare_on_studies
from optsvc.api.comparing_on_suite import compare_on_suite
from optsvc.api.comparison_request import Request
from optsvc.api.opening import Location
from optsvc.config.several_files import read_several
from optsvc.config.study_file import GivenStudy, read_study
from optsvc.display.reporters import choose_reporter
from optsvc.events import Reporter
from optsvc.results.objects import CompareResult


def compare(
    study: GivenStudy | Sequence[GivenStudy] | None = None,
    samplers: Any = None,
    *,
    problems: str | None = None,
    dimension: int | None = None,
    seeds: int = 10,
    name: str | None = None,
    storage: Location = None,
    out: Location = None,
    detach: bool = False,
    report_only: bool = False,
    reporter: Reporter | None = None,
    command: str = "optsvc.compare, in Python",
    **search: Any,
) -> CompareResult | None:
    """Run each sampler with several seeds and equal budgets, and test the differences.

    Args:
        study: As for `tune`, like `name`, `storage`, `out`, `detach`, `reporter` and `command`.
            A list of studies makes a comparison over problems.
        samplers: A list of names, classes, functions or instances, or a dict with a name for
            each. By default they are sao, guided-sao, gwo, ga, pso, bo and tpe. `random` is
            always added.
        problems: The suite "bbob" or "cec2022", or part of one, as in "bbob:1-5,8". `study` then
            gives only variants of samplers and the budget.
        dimension: Of the suite's functions. The default is 10.
        seeds: The number of runs of each sampler on each problem.
        report_only: Run nothing, and report what has finished so far.
        search: Keys of `[search]`. `trials` is the budget of each run, and `seed` the first seed.
            The evaluations until `target` are counted, and no run ends there.
    """
    studies: list[Any] = list(study) if isinstance(study, list | tuple) else [study]
    studies = [each for each in studies if each is not None]
    request = Request(samplers, seeds, out, detach, report_only, choose_reporter(reporter), command)
    if problems is not None:
        if len(studies) > 1:
            raise InputError("with --problems, give at most one study file, for its samplers.")
        own = studies[0] if studies else {}
        return compare_on_suite(request, problems, dimension, own, name, search)
    if dimension is not None:
        raise InputError("--dimension is that of a suite's functions. Add --problems bbob.")
    if len(studies) == 1:
        return compare_on_studies(request, [read_study(studies[0], name, **search)], storage)
    return compare_on_studies(request, read_several(studies, name, **search), storage)
