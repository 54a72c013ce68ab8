from typing import Annotated

from typer import Option

from optsvc.cli import options


def compare(
    study: options.StudyPath,
    model: options.Model = None,
    samplers: Annotated[
        str | None, Option(help="Such as sao,pso,tpe; all if unset. random is always added.")
    ] = None,
    seeds: Annotated[int, Option(help="Runs of each sampler.")] = 10,
    trials: Annotated[int | None, Option(help="Evaluations in each run.")] = None,
    workers: options.Workers = None,
    seed: Annotated[int | None, Option(help="The first run's seed, and the training seed.")] = None,
    name: options.Name = None,
    storage: options.Storage = None,
    out: options.Out = None,
    detach: options.Detach = False,
    report_only: Annotated[
        bool, Option("--report-only", help="Run nothing, and draw what has finished so far.")
    ] = False,
) -> None:
    """Compare samplers over many seeds, with equal budgets and tests of significance."""
    from optsvc.comparison.designs import sampler_plans, split_names
    from optsvc.comparison.folder import claim_folder
    from optsvc.comparison.runs import Comparison
    from optsvc.comparison.significance import fewest_seeds
    from optsvc.config.study_file import read_study_file
    from optsvc.console import console, plain, say
    from optsvc.reports.compare import write_compare_report
    from optsvc.storage.address import command_line
    from optsvc.storage.store import Store
    from optsvc.workers.run import run

    file = read_study_file(study, name, model=model, trials=trials, workers=workers, seed=seed)
    plans = sampler_plans(file, split_names(samplers), seeds)
    for note in file.notes:
        say(note)
    db = Store(storage, create=not report_only)
    subject = file.code.objective.function if file.code.objective else file.search.model
    stem = f"{file.name}-compare{file.search.trials}-{subject}"
    folder = claim_folder(out, stem, "compare", plans)
    if not report_only:
        if seeds < (needed := fewest_seeds(len(plans) // seeds)):
            say(f"No difference between these samplers can show with fewer than {needed} seeds.")
        if subject == "auto":
            say("auto leaves each sampler few choices. A single --model, such as svr, tells more.")
        run(db, file, plans, detach)
        if detach:
            say("To draw it at any time, repeat this command with --report-only for --detach.")
            return
    if file.record is not None:
        say("Scoring each finished run's winner on the test period.")
    command = command_line().replace(" --report-only", "")
    page = write_compare_report(folder, Comparison.load(db, plans), command)
    for line in *page.conclusion, f"Report: {folder / 'report.html'}":
        console.print(plain(line), soft_wrap=True)
