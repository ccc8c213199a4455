"""Books, calendars, address books, and Slack's comments on files."""

import json

import pytest

from stand_ins.documents.epub import epub
from stillhouse.text.blocks import Heading, Paragraph
from tests.importing.reading import document_of, items_of


def encrypted(path):
    return {"META-INF/encryption.xml": f'<encryption><CipherReference URI="{path}"/></encryption>'}


def calendar(*lines, kind="VEVENT", before=""):
    lines = ["BEGIN:VCALENDAR", before, f"BEGIN:{kind}", *lines, f"END:{kind}", "END:VCALENDAR"]
    return document_of("a.ics", "\r\n".join(lines).encode())


def card(*lines):
    return document_of("a.vcf", "\r\n".join(["BEGIN:VCARD", *lines, "END:VCARD"]).encode())


def test_a_book_is_read_in_the_order_of_its_spine():
    book = document_of("a.epub", epub(["<h1>Steeping</h1>", "<p>Then<br/>kiln.</p>"], encrypted("font.otf")))
    assert book.blocks == [Heading(1, "Steeping"), Paragraph("Then\nkiln.")]
    assert book.title == "On Malt"


def test_a_missing_chapter_is_said():
    book = document_of("a.epub", epub(["One", "Two"], {"text/part 1.xhtml": None}))
    assert book.left_out == ["1 of its chapters are missing or are pictures, and were not read."]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.epub", epub(["One"], encrypted("text/part%201.xhtml")), "locked by DRM"),
        ("a.epub", epub(["One"], {"book/a.opf": "<package"}), "cannot be read as an EPUB"),
        ("a.epub", b"No archive", "not a whole zip archive"),
        ("a.ics", b"<html>Sign in</html>", "is not a calendar"),
        ("a.vcf", b"##fileformat=VCFv4.2", "is not an address book"),
    ],
    ids=range(5),
)
def test_a_file_that_cannot_be_read_is_refused_with_the_cause(name, content, cause):
    [refusal] = items_of(name, content)
    assert cause in refusal.reason


def test_an_event_says_when_where_and_who():
    event = calendar(
        "SUMMARY:Brew day\\, early",
        "DTSTART;TZID=Europe/Oslo:20260303T093000",
        "DURATION:PT90M",
        "RRULE:FREQ=MONTHLY;INTERVAL=2;BYDAY=1TU;UNTIL=20261231",
        "LOCATION:The mill",
        'ATTENDEE;CN="Oak, Ben";PARTSTAT=DECLINED:mailto:ben@mill.example',
        "STATUS:CANCELLED",
        "DESCRIPTION:Bring <b>bo",
        " ots</b>.",
        *("BEGIN:VALARM", "DESCRIPTION:Ring", "END:VALARM"),
    )
    assert event.blocks == [
        Heading(1, "Brew day, early"),
        Paragraph(
            "When: Tuesday 3 March 2026 (2026-03-03), 09:30 Europe/Oslo to 11:00 Europe/Oslo\n"
            "Repeats: every 2 months, on the first Tuesday, until Thursday 31 December 2026 (2026-12-31)\n"
            "Where: The mill\nWho: Oak, Ben, ben@mill.example, declined\nStatus: cancelled"
        ),
        Paragraph("Bring boots."),
    ]
    assert event.left_out == ["Its reminders were not read."]


@pytest.mark.parametrize(
    ("lines", "when"),
    [
        (["DTSTART:20260303", "DTEND:20260304"], "Tuesday 3 March 2026 (2026-03-03), all day"),
        (
            ["DTSTART:20260303", "DTEND:20260305"],
            "Tuesday 3 March 2026 (2026-03-03) to Wednesday 4 March 2026 (2026-03-04), all day",
        ),
        (["DTSTART:20260303T233000Z"], "Wednesday 4 March 2026 (2026-03-04), 08:30 Asia/Tokyo"),
        (["DTSTART:soon"], "soon"),
    ],
)
def test_an_event_is_on_the_days_that_its_calendar_shows(lines, when):
    assert calendar(*lines, before="X-WR-TIMEZONE:Asia/Tokyo").blocks[1] == Paragraph(f"When: {when}")


def test_a_damaged_line_costs_only_itself_and_is_said():
    to_do = calendar("SUMMARY:Order hops", "no line at all", "DUE:20260303T120000Z", kind="VTODO")
    assert to_do.blocks[1] == Paragraph("Due: Tuesday 3 March 2026 (2026-03-03), 12:00 UTC\nStatus: to do")
    assert to_do.left_out == ["1 of its lines could not be read. Export it again."]


@pytest.mark.parametrize(
    "lines",
    [
        [
            "VERSION:2.1",
            *("N;CHARSET=ISO-8859-1;ENCODING=QUOTED-PRINTABLE:Oak;Ren=", "=E9"),
            *("TEL;CELL:555 0101", "ADR;HOME:;;1 Mill Lane;Leeds", "BDAY:16040229"),
            *("PHOTO;ENCODING=BASE64:AAAA", " AAAA", ""),
        ],
        [
            *("VERSION:3.0", "FN:René Oak", "N:Oak;René;;;", "item1.TEL;type=pref:555 0101", "item1.X-ABLabel:Cell"),
            *("ADR;TYPE=HOME:;;1 Mill Lane;Leeds;;;", "BDAY:1604-02-29", "PHOTO;ENCODING=b:AAAA"),
        ],
        [
            *("VERSION:4.0", "FN:René Oak", 'TEL;VALUE=uri;TYPE="voice,cell":tel:555 0101'),
            *("ADR;TYPE=home:;;1 Mill Lane;Leeds;;;", "BDAY:--0229", "PHOTO:data:image/png;base64,AAAA"),
        ],
    ],
    ids=["2.1", "3", "4"],
)
def test_a_person_reads_the_same_in_each_version(lines):
    person = card(*lines)
    assert person.blocks == [
        Heading(1, "René Oak"),
        Paragraph("Phone (cell): 555 0101\nAddress (home): 1 Mill Lane, Leeds\nBirthday: 29 February"),
    ]
    assert person.left_out == ["Its photos, sounds and keys were not read."]


def test_a_comment_on_a_file_in_slack_has_its_author():
    comment = {"type": "message", "subtype": "file_comment", "text": "Too dear", "comment": {"user": "U7"}}
    [message] = items_of("general/2016-05-02.json", json.dumps([comment | {"ts": "1462190000.000002"}]).encode())
    assert message.author == "U7"
