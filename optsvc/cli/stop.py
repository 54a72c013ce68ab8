from optsvc.cli import options


def stop(study: options.StudyName = None, storage: options.Storage = None) -> None:
    """Start no more trials of a study. Its tune command continues it later."""
    from objectives.errors import InputError
    from optsvc.display.console import say
    from optsvc.display.reporters import LogReporter
    from optsvc.display.spending import standing
    from optsvc.storage.store import Store

    store = Store(storage, reporter=LogReporter())
    studies = [each for each in store.find(study) if each.state == "open"]
    if study is None and len(studies) > 1:
        names = ", ".join(each.name for each in studies)
        raise InputError(f"several studies are open. Name one with --study: {names}.")
    for each in studies:
        store.stop(each.uid)
        rest = f" {each.running} running will finish." if each.running else ""
        say(f"Stopped {each.name} at {standing(each)}.{rest}")
    if not studies:
        say("There is no open study to stop.")
