"""All that stands between a model's draft and the owner: the censor, the ban on promises, and the check."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from stillhouse.chat.showing import Censor, OnWords
from stillhouse.checking import Screen, Screened, marked, without_forged_marks, without_promises
from stillhouse.persona.findings import Findings


@dataclass
class Vetting:
    censor: Censor
    screen: Screen | None
    """None where there is nothing to check, as with a chat client's chore."""
    may_promise: bool = False
    """In a draft, the "I" is the owner's."""
    is_kept: bool = False
    """Whether the message states something, and that is being stored."""
    is_scheduled: bool = False
    """The same, for a task."""
    on_words: OnWords | None = None
    with_marks: bool = False
    _shown: int = 0

    def hear(self, so_far: str) -> None:
        text = self.censor(so_far)
        # A token that the owner chose may have spaces in it.
        secrets = self.censor.secrets
        begun = (size for secret in secrets for size in range(len(secret)) if text.endswith(secret[:size]))
        self.show(self._screened(text[: len(text) - max(begun, default=0)], is_finished=False))

    def of(self, draft: str, *, is_by_code: bool) -> Screened:
        text = self.censor(draft)
        if is_by_code:
            return Screened(text=text, findings=Findings())
        screened = self._screened(text, is_finished=True)
        quotation = self.screen.quotation() if self.screen and screened.findings.is_declined else ""
        return self._screened(self.censor(quotation), is_finished=True) if quotation else screened

    def show(self, screened: Screened) -> None:
        """Hands on what is new."""
        text = marked(screened.text, screened.findings) if self.with_marks else screened.text
        if self.on_words and len(text) > self._shown:
            self.on_words(text[self._shown :])
            self._shown = len(text)

    def _screened(self, text: str, *, is_finished: bool) -> Screened:
        if not self.screen:
            return Screened(text=text, findings=Findings())
        if not self.may_promise:
            text = without_promises(text, is_kept=self.is_kept, is_scheduled=self.is_scheduled, is_finished=is_finished)
        return self.screen(without_forged_marks(text), is_finished=is_finished)


_vetting: ContextVar[Vetting] = ContextVar("vetting")


@contextmanager
def vetted_by(vetting: Vetting) -> Iterator[None]:
    """It passes by the snapshot, which would store the secrets. A replay has none, and reads the journal instead."""
    earlier = _vetting.set(vetting)
    try:
        yield
    finally:
        _vetting.reset(earlier)


def current_vetting() -> Vetting:
    return _vetting.get()
