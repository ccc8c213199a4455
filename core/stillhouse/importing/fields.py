"""Field types that are forgiving about how a value was written."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, model_validator

from stillhouse.store.records import Record
from stillhouse.text.clean import plain, well_formed
from stillhouse.text.times import parse_time, written_time


def _text(value: object) -> object:
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return well_formed(value) if isinstance(value, str) else value


def as_word(text: str) -> str:
    return plain(text).strip(" .").lower()


Text = Annotated[str, BeforeValidator(_text)]
Word = Annotated[Text, AfterValidator(as_word)]
Time = Annotated[datetime, BeforeValidator(parse_time)]
OptionalTime = Annotated[Time | None, BeforeValidator(lambda value: value or None)]
WrittenTime = Annotated[datetime | None, BeforeValidator(lambda value: written_time(value) if value else None)]
"""Naive if it names no zone."""


class Imported(Record):
    """Unknown fields are ignored, and so is the letter case of a field's name."""

    @model_validator(mode="before")
    @classmethod
    def _fold_names(cls, value: Any) -> Any:
        return fold_names(value) if isinstance(value, dict) else value


def fold_names(record: dict[str, object]) -> dict[str, object]:
    return {well_formed(name).strip().lower(): value for name, value in record.items()}
