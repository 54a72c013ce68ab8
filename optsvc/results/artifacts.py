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


def best_artifacts(stored: StoredStudy) -> list[str]:
    best = stored.best
    return stored.store.artifact_names(stored.progress.uid).get(best.number, []) if best else []
