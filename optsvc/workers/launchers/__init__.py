"""Running `optsvc worker` as the jobs of a scheduler. One file a scheduler, each an extra."""

from pkgutil import resolve_name

from objectives.errors import InputError, unknown
from optsvc.workers.launchers.launcher import Job, Launcher, Request

__all__ = ["Job", "Launcher", "Request", "launcher_class"]

_CLASSES = {"slurm": "on_slurm:SlurmLauncher", "ray": "on_ray:RayLauncher"}


def launcher_class(name: str) -> type[Launcher]:
    if name not in _CLASSES:
        raise unknown("scheduler", name, _CLASSES)
    try:
        return resolve_name(f"{__name__}.{_CLASSES[name]}")
    except ModuleNotFoundError as error:
        raise InputError(
            f"launching on {name} needs the package {error.name}. "
            f'In optsvc\'s folder, run: pip install ".[{name}]"'
        ) from None
