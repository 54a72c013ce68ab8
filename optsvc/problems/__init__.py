"""What is being tuned. Only this package tells a dam model from a user's function."""

from optsvc.config.plugins import LocalCode
from optsvc.config.specification import StudySpec
from optsvc.problems.function import FunctionProblem
from optsvc.problems.problem import Problem, ReadData, Submission

__all__ = ["Problem", "ReadData", "Submission", "describe_problem", "problem_for"]


def problem_for(spec: StudySpec, read_data: ReadData, code: LocalCode) -> Problem:
    """The problem, ready for trials. An `InputError` says why this process cannot serve it."""
    problem = describe_problem(spec, read_data, code)
    problem.load()
    return problem


def describe_problem(spec: StudySpec, read_data: ReadData, code: LocalCode) -> Problem:
    """The problem, with its data and code loaded only when they are needed."""
    if spec.data is None:
        return FunctionProblem(spec, code)
    from optsvc.problems.dam import DamProblem  # a worker for a function does without pandas

    return DamProblem(spec, code, read_data)
