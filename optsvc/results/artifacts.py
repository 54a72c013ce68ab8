"""The files that an objective has kept with its trials."""

from pathlib import Path

from optsvc.results.out_folder import folder_name
from optsvc.storage.store import StoredStudy


def write_artifacts(stored: StoredStudy, number: int, names: list[str], folder: Path) -> None:
    for name in names:
        folder.mkdir(parents=True, exist_ok=True)
        content = stored.store.artifact(stored.progress.uid, number, name)
        # A name from the database is not trusted to stay in the folder.
        (folder / folder_name(name)).write_bytes(content or b"")


def write_best_artifacts(stored: StoredStudy, folder: Path) -> None:
    for number, names in _of_the_best(stored).items():
        write_artifacts(stored, number, names, folder if stored.best else folder / str(number))


def best_artifacts(stored: StoredStudy) -> list[str]:
    """The best trial's by name, or those of the front's trials as `NUMBER/NAME`."""
    return [
        name if stored.best else f"{number}/{name}"
        for number, names in _of_the_best(stored).items()
        for name in names
    ]


def _of_the_best(stored: StoredStudy) -> dict[int, list[str]]:
    names = stored.store.artifact_names(stored.progress.uid)
    chosen = [stored.best] if stored.best else stored.front or []
    return {trial.number: names[trial.number] for trial in chosen if trial.number in names}
