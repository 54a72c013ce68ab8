"""What the service is doing."""

from typing import Any

from optsvc.api.opening import Location, open_store
from optsvc.display.reporters import choose_reporter
from optsvc.results.objects import Status, counts_of, spending_of
from optsvc.storage.store import Progress, Store


def status(study: str | None = None, *, storage: Location = None) -> Status:
    """The studies of a database, with their progress and best values or fronts, and its workers.

    Args:
        study: Only the study of this name, or those of this study file.
        storage: As for `tune`.
    """
    with open_store(storage, choose_reporter()) as store:
        studies = [
            {"name": each.name, "state": each.state}
            | counts_of(each)
            | {"running": each.running}
            | spending_of(each)
            | {"direction": each.spec.written_direction, "best": each.best}
            | _describe_front(store, each)
            for each in (store.find(study) if study else store.progress())
        ]
        return Status(store.shown_url, studies, store.live_workers(), store.incidents())


def _describe_front(store: Store, study: Progress) -> dict[str, Any]:
    if not study.spec.has_several_objectives:
        return {}
    front = [{"number": t.number, "values": t.values} for t in store.front(study).trials]
    return {"metric_names": study.spec.objective_labels, "front": front}
