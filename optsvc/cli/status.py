import json
from typing import Annotated

from typer import Option

from optsvc.cli import options


def status(
    storage: options.Storage = None,
    study: options.StudyName = None,
    as_json: Annotated[bool, Option("--json", help="Print JSON instead of tables.")] = False,
) -> None:
    """Show the studies, their progress and best values, and the live workers."""
    from optsvc.status import read_status, show_status
    from optsvc.storage.store import Store

    db = Store(storage)
    state = read_status(db, db.find(study) if study else db.progress())
    if as_json:
        print(json.dumps(state, indent=2))
    else:
        show_status(state)
