"""The files that a folder or a pattern stands for."""

from collections.abc import Iterable
from pathlib import Path

from objectives.errors import InputError

_NO_TABLES = {
    *(".toml", ".json", ".yaml", ".yml", ".ini", ".cfg", ".xml", ".html", ".htm", ".md", ".rst"),
    *(".db", ".db-wal", ".db-shm", ".db-journal", ".sqlite", ".sqlite3", ".mdb", ".accdb"),
    *(".png", ".jpg", ".jpeg", ".gif", ".bmp", ".tif", ".tiff", ".svg", ".webp", ".heic", ".mp4"),
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".ppt", ".pptx", ".dwg", ".dxf", ".msg", ".eml"),
    *(".py", ".pyc", ".ipynb", ".m", ".r", ".sh", ".bat", ".ps1", ".exe", ".dll", ".lnk", ".url"),
    *(".zip", ".gz", ".tar", ".7z", ".rar", ".npz", ".npy", ".pt", ".bak", ".tmp", ".lock"),
}


def table_files(paths: Iterable[Path | str]) -> list[Path]:
    """Each file once. A folder stands for the files in it, and not for those of its subfolders.

    A path that exists is never a pattern. One that is neither is kept, for its reader to refuse.
    """
    return list(dict.fromkeys(file for path in paths for file in _files_of(Path(path))))


def _files_of(path: Path) -> list[Path]:
    if path.is_dir():
        folder, pattern, fault = path, "*", f"the folder {path} holds no file of readings."
    elif path.exists() or not set("*?[").intersection(str(path)):
        return [path]
    else:
        folder = next((parent for parent in path.parents if parent.is_dir()), Path())
        pattern, fault = str(path.relative_to(folder)), f"there is no file {path}."
    try:
        found = [x for x in folder.glob(pattern) if _may_be_table(x, folder) and x.is_file()]
    except (ValueError, NotImplementedError):  # such as a**.csv, or a drive that is not there
        found = []
    if not found:
        raise InputError(fault)
    return sorted(found)


def _may_be_table(path: Path, folder: Path) -> bool:
    is_hidden = any(part.startswith((".", "~$")) for part in path.relative_to(folder).parts)
    return not (is_hidden or path.name.endswith("~") or path.suffix.lower() in _NO_TABLES)
