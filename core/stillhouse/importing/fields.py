"""Field types that are forgiving about how a value was written."""

import re
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, TypeAdapter, ValidationError, model_validator

from stillhouse.store.records import Record
from stillhouse.text.clean import plain, well_formed

_DATETIME = TypeAdapter(datetime)


def _text(value: object) -> object:
    if value is None:
        return ""
    if isinstance(value, int | float) and not isinstance(value, bool):
        return str(value)
    return well_formed(value) if isinstance(value, str) else value


def parse_time(value: object) -> datetime:
    """ISO 8601 or Unix time. A time with no zone is UTC."""
    if isinstance(value, str):
        value = re.sub(r"^(\d{4})[/.](\d\d)[/.](\d\d)", r"\1-\2-\3", value.strip())
        value = re.sub(r"\s*(UTC|GMT)$|\s+(?=[+-]\d\d:?\d\d$)", "", value)
    try:
        is_compact = isinstance(value, str) and re.fullmatch(r"\d{8}(T.*)?", value)
        time = datetime.fromisoformat(str(value)) if is_compact else _DATETIME.validate_python(value)
        time = time.replace(tzinfo=time.tzinfo or UTC).astimezone(UTC)
    except (ValidationError, ValueError, OverflowError):
        raise ValueError("not a time that can be read; write it like 2026-07-20T09:30:00Z") from None
    return time


Text = Annotated[str, BeforeValidator(_text)]
Word = Annotated[Text, AfterValidator(lambda text: plain(text).strip(" .").lower())]
Time = Annotated[datetime, BeforeValidator(parse_time)]
OptionalTime = Annotated[Time | None, BeforeValidator(lambda value: value or None)]


class Imported(Record):
    """Unknown fields are ignored, and so is the letter case of a field's name."""

    @model_validator(mode="before")
    @classmethod
    def _fold_names(cls, value: Any) -> Any:
        return fold_names(value) if isinstance(value, dict) else value


def fold_names(record: dict[str, object]) -> dict[str, object]:
    return {well_formed(name).strip().lower(): value for name, value in record.items()}
