"""Mail, as single letters or a mailbox. Quotations and attachments are not the sender's words."""

import io
import re
from collections.abc import Iterator
from contextlib import suppress
from email import policy
from email.message import Message as Part
from email.parser import BytesParser
from email.utils import parseaddr, parsedate_to_datetime
from itertools import takewhile
from typing import IO, cast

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
LONGEST_STUB = 300
"""A plain version that is no longer may only say where to see the real one."""
ATTACHMENT = Skipped(reason="an attachment")
ANOTHER_LETTER = Skipped(reason="a forwarded or quoted letter")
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
    r"|(?:_{10,80}\n)?\*{0,2}(?P<headers>(?:From|Von|De) ?:.{1,300}\n\n?\*{0,2}(?:Sent|Date|Gesendet|Envoyé) ?:"
    r".{1,300}\n\n?\*{0,2}(?:To|Subject|Cc|An|À) ?:)"
    r"|On .{1,300}(?:\n.{0,300})? wrote:\s{0,9}\n[ \t]{0,9}(?=[^>\s]))",
    re.MULTILINE | re.IGNORECASE,
)
# A ticket has From, Date and To as well, but no address among them and no subject after them.
_OF_A_LETTER = re.compile(
    r"(?:.*\n+){0,2}.*@|(?:.*\n+){1,8}\*{0,2}(?:Sent|Gesendet|Envoyé|Cc|Subject|Betreff|Objet) ?:", re.IGNORECASE
)
# Hotmail's order, and more languages. Only in HTML, since a plain letter's id would change with its text.
_SHOWN_HEADERS = re.compile(
    r"^(?=(?:.*\n\n?){0,4}(?:Subject|Betreff|Objet|Asunto|Oggetto|Onderwerp|Assunto|Тема|Отправлено|主题|件名) ?[:：])"
    r"(?:Date:.*\n(?:Subject:.*\n)?)?(?:From|Von|De|Da|Van|От|发件人|差出人) ?[:：].*\n\n?[\w ]{1,15}[:：]",
    re.MULTILINE,
)
_ATTRIBUTION = re.compile(r"^(?:On|Am|Le|El) [^\n]{1,300}(?:\n[^\n]{0,300})?:[ \t]*\n{1,3}(?=>)", re.MULTILINE)


class _Refused(Exception):
    """With the cause and the fix."""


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
                # The newer policy is slower, and loses the parts of a letter whose boundary has no quotation marks.
                yield from list(_items(BytesParser(policy=policy.compat32).parsebytes(letter), file))
            except _Refused as error:
                yield Unreadable(line, str(error))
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


def _items(letter: Part, file: File) -> Iterator[Item]:
    if {"spam", "trash"} & _labels(letter):
        yield Skipped(reason="deleted, or spam")
        return
    name, address = parseaddr(_header(letter, "from", file))
    subject = " ".join(_header(letter, "subject", file).split())
    is_a_response = bool(re.match("(re|fwd?|aw|wg):", subject, re.IGNORECASE))
    parts, skipped = _text_parts(letter, file)
    whole = "\n\n".join(_text_of(part, file) for part in parts)
    lines = _ATTRIBUTION.sub("", whole[: _end_of_own(whole, is_a_response=is_a_response)]).splitlines()
    own = "\n".join(line for line in lines if not line.lstrip().startswith(">")).strip()
    at = None
    with suppress(ValueError):
        written = _raw_header(letter, "date").replace("-0000", "+0000")  # That too means UTC.
        at = written_time(parsedate_to_datetime(written))
    text = f"# {subject}\n\n{own}" if subject and (own or not is_a_response) else own
    was_sent = _was_sent(letter, file)
    yield Message(
        kind="mail", source="mail", author=name or address, address=address, text=text, at=at, was_sent=was_sent
    )
    yield from skipped
    if own.split() != whole.split():
        yield ANOTHER_LETTER


def _end_of_own(text: str, *, is_a_response: bool) -> int:
    """Where an earlier letter begins that has no marks of quotation."""
    for found in _EARLIER_LETTER.finditer(text):
        if (
            not found["headers"]
            or is_a_response
            or _OF_A_LETTER.match(text, found.start("headers"), found.end() + 3000)
        ):
            return found.start()
    return len(text)


def _raw_header(letter: Part, name: str) -> str:
    return next((value for key, value in letter.raw_items() if key.lower() == name), "")


def _header(letter: Part, name: str, file: File) -> str:
    """Bytes that should have been encoded are taken to be UTF-8, or else in the encoding of the text."""
    raw = _raw_header(letter, name).encode("ascii", "surrogateescape")
    text = _decoded(raw, "utf-8", file.named_encoding, *letter.get_charsets())
    return str(policy.default.header_fetch_parse(name, text))


def _was_sent(letter: Part, file: File) -> bool:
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


def _labels(letter: Part) -> set[str]:
    labels = policy.default.header_fetch_parse("labels", _raw_header(letter, "x-gmail-labels"))
    return {label.strip() for label in labels.lower().split(",")}


def _text_parts(part: Part, file: File, *, is_first: bool = True) -> tuple[list[Part], list[Skipped]]:
    """Those that a mail program shows as the letter, and what else there is. A later one with a name is a file."""
    kind = part.get_content_type()
    if kind in ("message/rfc822", "message/global"):
        return [], [ANOTHER_LETTER]
    if kind == "multipart/encrypted" or kind.endswith("pkcs7-mime"):
        return [], [Skipped(reason="the text of an encrypted or sealed letter")]
    if part.get_content_disposition() == "attachment" or (part.get_filename() and not is_first):
        return [], [ATTACHMENT]
    if not kind.startswith(("multipart/", "text/plain", "text/html")):
        return [], [ATTACHMENT]
    if not part.is_multipart():
        has_lost_parts = kind.startswith("multipart/") and "content-type:" in str(part.get_payload()).lower()
        return ([], [Skipped(reason="a damaged part of a letter")]) if has_lost_parts else ([part], [])
    versions: list[list[Part]] = []
    skipped: list[Skipped] = []
    for inner in cast(list[Part], part.get_payload()):
        texts, others = _text_parts(inner, file, is_first=is_first and (kind.endswith("/alternative") or not versions))
        versions += [texts] if texts else []
        skipped += others
    if kind == "multipart/alternative" and versions:
        return _best(versions, file), skipped
    return [text for texts in versions for text in texts], skipped


def _best(versions: list[list[Part]], file: File) -> list[Part]:
    """The plain one, whose quotations are the easiest to tell, unless it is a stub."""
    plain = next((it for it in versions if it[0].get_content_subtype() == "plain"), versions[0])
    richest = next((it for it in reversed(versions) if it is not plain), plain)
    length = sum(len(_text_of(part, file).strip()) for part in plain)
    if length > LONGEST_STUB:
        return plain
    with suppress(_Refused):
        if not length or sum(len(_text_of(part, file)) for part in richest) > length + LONGEST_STUB:
            return richest
    return plain


def _text_of(part: Part, file: File) -> str:
    content = cast(bytes, part.get_payload(decode=True))
    text = _decoded(content, file.named_encoding or part.get_content_charset() or "ascii").replace("\r\n", "\n")
    if part.get_content_subtype() != "html":
        return text
    try:
        shown = as_text(blocks_in(text, QUOTED, instead=">"))
    except ValueError as error:
        raise _Refused(f"the letter is a web page that cannot be read: {error}") from error
    return _SHOWN_HEADERS.sub("-----Original Message-----", shown, count=1)


def _decoded(content: bytes, *encodings: str | None) -> str:
    for encoding in filter(None, encodings):
        with suppress(LookupError, ValueError):  # Letters often misname their encoding.
            return content.decode(encoding)
    return content.decode(encoding_of(io.BytesIO(content)), "replace")


READER = Reader("mail", (".eml", ".mbox"), lambda _: True, _read)
