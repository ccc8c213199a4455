"""Web pages, mail, books, calendars and address books."""

import mailbox
import zipfile
from email import message_from_binary_file, policy

import vobject
from selectolax.lexbor import LexborHTMLParser

from benchmarks.formats import Format
from stand_ins.documents.epub import epub
from stand_ins.documents.html import RandomPage

PROSE = "The mash rested for an hour, and the wort ran clear into the copper before noon. " * 5


def page(times):
    """An article, with some of every feature between its paragraphs."""
    section = f"<h2>Brewing</h2><p>{PROSE}<a href='/a'>More</a></p>" + f"<p>{PROSE}</p>" * 5
    return (RandomPage(0, 40 * times).html + section * 30 * times).encode()


def long_list(times):
    return ("<ol>" + "<li>Rinse the firkins twice" * 2000 * times).encode()


def letters(times):
    letter = (
        "From ida@marsh.example Mon Mar  3 12:00:00 2025\nFrom: Ida Marsh <ida@marsh.example>\nSubject: Re: Hops\n"
        "Date: Mon, 3 Mar 2025 12:00:00 +0000\nContent-Type: multipart/alternative; boundary=b\n\n"
        "--b\nContent-Type: text/plain\n\n{0}\n\n--b\nContent-Type: text/html\n\n<div>{0}</div>\n--b--\n\n"
    )
    return ((letter.format(PROSE * 3) + letter.format(PROSE[:80])) * 50 * times).encode()


def events(times):
    event = (
        "BEGIN:VEVENT\nUID:1\nSUMMARY:Brew day\nDTSTART:20260303T090000Z\nDTEND:20260303T120000Z\nLOCATION:The mill\n"
        f"RRULE:FREQ=WEEKLY;BYDAY=TU\nATTENDEE;CN=Ben:mailto:ben@oak.example\nDESCRIPTION:{PROSE[:80]}\nEND:VEVENT\n"
    )
    return f"BEGIN:VCALENDAR\nVERSION:2.0\n{event * 300 * times}END:VCALENDAR\n".encode()


def cards(times):
    card = "BEGIN:VCARD\nVERSION:3.0\nFN:Ben Oak\nN:Oak;Ben;;;\nTEL;TYPE=CELL:555 0101\nADR:;;1 Mill Lane;Leeds;;;\n"
    return (f"{card}EMAIL:ben@oak.example\nEND:VCARD\n" * 300 * times).encode()


def nodes_in(content):
    """Its text() is much faster, but has scripts and hidden text in it, and no blocks or cells."""
    nodes = LexborHTMLParser(content).root.traverse(include_text=True)
    return [(node.tag, node.attributes, node.text_content) for node in nodes]


def read_page(path):
    return nodes_in(path.read_bytes())


def read_book(path):
    with zipfile.ZipFile(path) as book:
        return [nodes_in(book.read(name)) for name in book.namelist()]


def read_letters(path):
    box = mailbox.mbox(path, lambda file: message_from_binary_file(file, policy=policy.default))
    read = [(it["from"], it["subject"], it["date"], it.get_body(("plain", "html")).get_content()) for it in box]
    box.close()
    return read


def read_components(path):
    return list(vobject.readComponents(path.read_text()))


FORMATS = [
    Format("article.html", page, "selectolax", read_page),
    Format("list.html", long_list, "selectolax", read_page),
    Format("book.epub", lambda times: epub([f"<p>{PROSE}</p>" * 60] * 15 * times), "selectolax", read_book),
    Format("all.mbox", letters, "email", read_letters),
    Format("calendar.ics", events, "vobject", read_components),
    Format("people.vcf", cards, "vobject", read_components),
]
