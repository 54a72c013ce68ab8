"""Writing JSON files that any program can read."""

import json
from pathlib import Path
from typing import Any


def strict(content: Any) -> Any:
    """JSON has no NaN or infinity, so they become null."""
    return json.loads(json.dumps(content, default=str), parse_constant=lambda _: None)


def write_json(content: Any, path: Path) -> None:
    text = json.dumps(strict(content), indent=2, ensure_ascii=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text + "\n", encoding="utf-8", errors="backslashreplace")
