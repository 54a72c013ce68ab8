"""An objective's attributes and errors, as JSON and UTF-8 can hold them."""

from typing import Any


def encodable(text: str) -> str:
    """The name of a file that is not in UTF-8 holds characters that nothing can write."""
    return text.encode(errors="backslashreplace").decode()


def plain_value(value: Any) -> Any:
    """With NumPy's, pandas' and torch's scalars and arrays as Python's numbers and lists."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, dict):
        return {_plain_key(key): plain_value(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [plain_value(each) for each in value]
    return value


def _plain_key(key: Any) -> Any:
    return key if isinstance(key, tuple) else plain_value(key)  # JSON refuses a tuple by name
