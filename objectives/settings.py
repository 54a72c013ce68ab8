"""The base of every table in a study file, and the `[task]` table."""

from datetime import date
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator

from objectives.errors import unknown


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
    horizon: int = Field(30, ge=1, le=366)
    history: bool = True
    screen: bool = True
    validation_from: date | None = None
    test_from: date | None = None
    test_until: date | None = None
