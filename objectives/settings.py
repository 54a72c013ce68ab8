"""The base of every table in a study file, and the `[task]` table."""

from datetime import date
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from objectives.errors import unknown

Item = TypeVar("Item")


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else (value,)


Listed: TypeAlias = Annotated[tuple[Item, ...], BeforeValidator(_listed)]
"""A single value may stand for a list."""
Names: TypeAlias = Listed[str]


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                raise unknown("key", key, cls.model_fields)
        return values


class TaskSettings(Settings):
    """The `[task]` table.

    Args:
        horizon: The days predicted from one origin.
        history: Whether models may use the readings before an origin.
        screen: Whether to fit without the faults found before the test period.
        validation_from: The first day of the validation period.
        test_from: The first day of the test period.
        test_until: Its last day, if not the record's.
    """

    horizon: int = Field(30, ge=1, le=366)
    history: bool = True
    screen: bool = True
    validation_from: date | None = None
    test_from: date | None = None
    test_until: date | None = None
