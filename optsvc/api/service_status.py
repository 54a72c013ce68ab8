"""What the service is doing."""

from optsvc.api.opening import Location, open_store
from optsvc.display.reporters import choose_reporter
from optsvc.results.objects import COUNTS, Status


def status(study: str | None = None, *, storage: Location = None) -> Status:
    """The studies of a database, with their progress and best values, and its workers.

    Args:
        study: Only the study of this name, or those of this study file.
        storage: As for `tune`.
    """
    with open_store(storage, choose_reporter()) as store:
        studies = [
            {"name": each.name, "state": each.state}
            | {count: getattr(each, count) for count in (*COUNTS, "running")}
            | {"direction": each.spec.direction, "best": each.best}
            for each in (store.find(study) if study else store.progress())
        ]
        return Status(store.shown_url, studies, store.live_workers(), store.incidents())
