"""Mail, as single letters or a mailbox. Quotations and attachments are not the sender's words."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from email import policy
from email.message import EmailMessage, MIMEPart
from email.parser import BytesParser
from email.utils import parseaddr, parsedate_to_datetime
from itertools import takewhile
from typing import IO

from stillhouse.importing.files import File
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.html import blocks_in
from stillhouse.importing.readers.items import (
    Item,
    Message,
    Reader,
    Skipped,
)
from stillhouse.store.files import encoding_of
from stillhouse.text.lines import as_text
from stillhouse.text.times import written_time

MAX_LETTER_BYTES = 50_000_000
QUOTED = (
    "blockquote, .gmail_quote, .yahoo_quoted, .moz-cite-prefix, .moz-forward-container, "
    "#divRplyFwdMsg, #divRplyFwdMsg ~ *"
)

_CHECKS = ("authentication-results", "arc-authentication-results", "received-spf")
_DELIVERY = (*_CHECKS, "received", "delivered-to", "x-original-to", "envelope-to", "return-path")
_FAILED = re.compile(r"(?:^|\b(?:dmarc|spf|dkim) ?= ?)(?:soft)?fail", re.IGNORECASE)
_SENT_FOLDER = re.compile(r"\.?sent(?:[ _-](?:mail|items|messages))?", re.IGNORECASE)
_SEPARATOR = re.compile(rb"From \S.{0,200}\d\d:\d\d.{0,30}\d{4}|From - |From \S+@\S+\s*$")
_EARLIER_LETTER = re.compile(
    r"^[ \t]*(?:-{2,40} ?(?:Original Message|Forwarded message|Ursprüngliche Nachricht|Message d'origine)"
    r"|Begin forwarded message:"
    r"|(?:_{10,80}\n)?\*{0,2}(?:From|Von|De) ?:.{1,300}\n\*{0,2}(?:Sent|Date|Gesendet|Envoyé) ?:"
    r".{1,300}\n\*{0,2}(?:To|Subject|Cc|An|À) ?:"
    r"|On .{1,300}(?:\n.{0,300})? wrote:\s{0,9}\n[ \t]{0,9}(?=[^>\s]))",
    re.MULTILINE | re.IGNORECASE,
)
_ATTRIBUTION = re.compile(r"^(?:On|Am|Le|El) [^\n]{1,300}(?:\n[^\n]{0,300})?:[ \t]*\n{1,3}(?=>)", re.MULTILINE)


def _read(file: File) -> Iterator[Item]:
    with file.open() as raw:
        if b"\0" in raw.read(4):
            raise ValueError("is in UTF-16, which no mail program writes; save it again from there")
        raw.seek(0)
        for line, letter in _letters(raw, is_a_mailbox=file.ending == ".mbox"):
            if len(letter) > MAX_LETTER_BYTES:
                yield Unreadable(line, f"the letter has over {MAX_LETTER_BYTES:,} bytes; take its attachments out")
                continue
            try:
                yield _message(BytesParser(policy=policy.default).parsebytes(letter), file)
            except Exception:  # The parser of headers raises all kinds, and one letter must not cost the others.
                yield Unreadable(line, "the letter's headers or parts are malformed; save it again")


def _letters(raw: IO[bytes], *, is_a_mailbox: bool) -> Iterator[tuple[int, bytes]]:
    """Each with its first line. One that is too long is cut just past the limit."""
    first = 1
    letter = bytearray()
    for number, line in enumerate(iter(lambda: raw.readline(MAX_LETTER_BYTES), b""), 1):
        text = line.removeprefix(b"\xef\xbb\xbf") if number == 1 else line
        if is_a_mailbox and _SEPARATOR.match(text):
            if letter.strip():
                yield first, bytes(letter)
            first, letter = number, bytearray()
        elif len(letter) <= MAX_LETTER_BYTES and (letter or text.strip()):
            letter += text[1:] if is_a_mailbox and re.match(rb">+From ", text) else text
    if letter.strip():
        yield first, bytes(letter)


def _message(letter: EmailMessage, file: File) -> Item:
    if {"spam", "trash"} & _labels(letter):
        return Skipped(reason="deleted, or spam")
    name, address = parseaddr(str(letter.get("From", "")))
    body = letter.get_body(("plain", "html"))
    text = _text_of(body, file.named_encoding) if body else ""
    own = _ATTRIBUTION.sub("", _EARLIER_LETTER.split(text, maxsplit=1)[0])
    own = "\n".join(line for line in own.splitlines() if not line.lstrip().startswith(">")).strip()
    subject = " ".join(str(letter.get("Subject", "")).split())
    at = None
    with suppress(ValueError):
        written = next((value for name, value in letter.raw_items() if name.lower() == "date"), "")
        at = written_time(parsedate_to_datetime(written.replace("-0000", "+0000")))  # That too means UTC.
    is_news = bool(own) or not re.match("(re|fwd?|aw|wg):", subject, re.IGNORECASE)
    text = f"# {subject}\n\n{own}" if subject and is_news else own
    was_sent = _was_sent(letter, file)
    return Message(
        kind="mail", source="mail", author=name or address, address=address, text=text, at=at, was_sent=was_sent
    )


def _was_sent(letter: EmailMessage, file: File) -> bool:
    """By signs that a sender cannot forge: where it is filed, and what servers write above the sender's own headers."""
    headers = [(name.lower(), value) for name, value in letter.raw_items()]
    # First, since Gmail files under Sent whatever claims to be from the account.
    if any(name in _CHECKS and _FAILED.search(value) for name, value in headers):
        return False
    before_delivery = dict(takewhile(lambda header: header[0] not in _DELIVERY, headers))
    if "x-gmail-labels" in before_delivery:
        return "sent" in _labels(letter)
    folder = file.place.stem if file.ending == ".mbox" else file.place.parent.name
    was_delivered = any(name in _DELIVERY for name, _ in headers)
    return bool(_SENT_FOLDER.fullmatch(folder)) or not was_delivered


def _labels(letter: EmailMessage) -> set[str]:
    return {label.strip() for label in str(letter.get("X-Gmail-Labels", "")).lower().split(",")}


def _text_of(body: MIMEPart, named_encoding: str | None) -> str:
    content = body.get_payload(decode=True)
    assert isinstance(content, bytes)
    try:
        text = content.decode(named_encoding or body.get_content_charset() or "ascii")
    except (LookupError, UnicodeError):  # Letters often misname their encoding.
        text = content.decode(encoding_of(io.BytesIO(content)), "replace")
    text = text.replace("\r\n", "\n")
    return as_text(blocks_in(text, without=QUOTED)) if body.get_content_subtype() == "html" else text


READER = Reader("mail", (".eml", ".mbox"), lambda _: True, _read)
