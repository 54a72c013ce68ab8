"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

StudyPath = Annotated[Path, Argument(metavar="STUDY.toml", help="The study file.")]
Model = Annotated[str | None, Option(help="Model to tune, such as hstt, stformer or FILE.py:NAME.")]
Sampler = Annotated[str | None, Option(help="Such as guided-sao, sao, tpe, cmaes or FILE.py:NAME.")]
Trials = Annotated[int | None, Option(help="Trials in all, counting those of earlier runs.")]
Workers = Annotated[
    int | None,
    Option(help="Local worker processes: one a core, up to 8, if unset; 0 leaves it to others."),
]
Seed = Annotated[int | None, Option(help="Seed of the sampler and the model.")]
Pruner = Annotated[str | None, Option(help="What ends poor trials early; none turns it off.")]
Name = Annotated[str | None, Option(help="Use this name in place of the study file's.")]
Storage = Annotated[
    str | None,
    Option(
        envvar="OPTSVC_STORAGE",
        metavar="URL",
        help="postgresql://USER@HOST/DATABASE or a SQLite file; runs/optsvc.db if unset.",
    ),
]
Out = Annotated[Path | None, Option(help="Folder for the results; one under runs/ if unset.")]
Detach = Annotated[bool, Option("--detach", help="Submit for other workers and return at once.")]
STUDY_HELP = "A study's name, or the name in its study file."
StudyName = Annotated[str | None, Option(metavar="NAME", help=STUDY_HELP)]
Objective = Annotated[
    str | None,
    Option(metavar="FILE.py:FUNCTION", help="Also serve the studies of this objective."),
]
Plugins = Annotated[
    list[str] | None,
    Option(
        "--plugin",
        metavar="FILE.py[:NAME]",
        help="A sampler or model of yours that is not installed. May be repeated.",
    ),
]
TimeLimit = Annotated[
    str | None, Option(metavar="DURATION", help="Start no trial after this long, such as 8h.")
]
