"""All that a sender wrote is read, and nothing that another did."""

import pytest

from tests.importing.reading import items_of

QUOTED = "a forwarded or quoted letter"
PICTURE = "Content-Type: image/png\nContent-Transfer-Encoding: base64\n\nAAAA"


def part(text, kind="plain"):
    return f"Content-Type: text/{kind}; charset=iso-8859-1\n\n{text}"


def parts(kind, *inner):
    listed = "".join(f"--{kind}\n{it}\n" for it in inner)
    return f'Content-Type: multipart/{kind}; boundary="{kind}"\n\n{listed}--{kind}--'


def read(content, subject="Hops"):
    """Its text after the subject, and why anything was skipped."""
    message, *skipped = items_of("a.eml", f"From: ida@marsh.example\nSubject: {subject}\n{content}".encode("latin-1"))
    return message.text.removeprefix(f"# {subject}\n\n"), [it.reason for it in skipped]


@pytest.mark.parametrize(
    ("content", "text"),
    [
        (part("Dear Ben,  \n\n\n\tthey\xa0came.\n-- \nIda\n"), "Dear Ben,  \n\n\n\tthey\xa0came.\n-- \nIda"),
        (parts("mixed", "\nThey came."), "They came."),
        ("Content-Type: multipart/alternative; boundary=--=_1\n\n----=_1\n\nThey came.\n----=_1--", "They came."),
        ("Content-Type: multipart/mixed; boundary=lost\n\nThey came.", "They came."),
        (parts("alternative", part("They *came*."), part("They <b>came</b>.", "html")), "They *came*."),
        (parts("alternative", part(""), part("They <b>came</b>.", "html")), "They came."),
        (parts("alternative", part("See the web."), part("came " * 99, "html")), ("came " * 99).strip()),
        (parts("mixed", part("<p>They", "html"), part("came.")), "They\n\ncame."),
        (part("From: York\nDate: 3 May\nTo: Perth\nSeat: 41"), "From: York\nDate: 3 May\nTo: Perth\nSeat: 41"),
    ],
    ids=range(9),
)
def test_all_of_a_letters_text_is_read_once(content, text):
    assert read(content) == (text, [])


def test_text_after_a_picture_is_read_and_attachments_are_counted():
    notes = "Content-Disposition: inline; filename=notes.txt\n\nNot hers"
    text, skipped = read(parts("mixed", part("Look."), PICTURE, part("It costs 75."), notes))
    assert text == "Look.\n\nIt costs 75."
    assert skipped == ["an attachment", "an attachment"]


@pytest.mark.parametrize("subject", ["Café crème", "Café crème".encode().decode("latin-1")])
def test_a_subject_in_raw_bytes_is_read(subject):
    [message] = items_of("a.eml", f"Subject: {subject}\n{part('At noon.')}".encode("latin-1"))
    assert message.text == "# Café crème\n\nAt noon."


def test_a_table_of_data_is_found_inside_those_for_layout():
    order = "<p>Sent today</p><table><tr><th>Hop<th>Kilos<tr><td>Saaz<td>3</table>"
    text, _ = read(part(f"<table><tr><td><td><table><tr><td>{order}</table></table>", "html"))
    assert text == "Sent today\n\n| Hop | Kilos |\n| --- | --- |\n| Saaz | 3 |"


@pytest.mark.parametrize(
    "content",
    [
        part("Mine\n> Theirs"),
        part("Mine\nFrom: Ben <ben@oak.example>\nDate: 3 May\nTo: Ida\n\nTheirs"),
        part("Mine\nFrom: Ben\nDate: 3 May\nTo: Ida\nSubject: Hops\n\nTheirs"),
        part("Mine\nFrom: Ben\nSent: 3 May\nTo: Ida\n\nTheirs"),
        part("<p>On Monday, Ben wrote:<blockquote>Theirs</blockquote>Mine", "html"),
        part("Mine<div id=divRplyFwdMsg>Ben</div><p>Theirs<p>Theirs", "html"),
        part("Mine<div>From: Ben</div><div>Sent: 3 May</div><div>To: Ida</div>Theirs", "html"),
        part("Mine<hr>Date: 3 May<br>Subject: Hops<br>From: Ben<br>To: Ida<p>Theirs", "html"),
        parts("mixed", part("Mine\nBegin forwarded message:"), part("Theirs")),
        parts("mixed", part("Mine"), f"Content-Type: message/rfc822\n\nFrom: Ben\n{part('Theirs')}"),
    ],
    ids=range(10),
)
def test_another_letter_is_left_out_and_counted(content):
    assert read(content) == ("Mine", [QUOTED])


def test_in_a_forward_even_bare_headers_begin_another_letter():
    assert read(part("Mine\nFrom: Ben\nDate: 3 May\nTo: Ida\n\nTheirs"), "Fwd: Hops") == ("Mine", [QUOTED])


def test_a_letter_past_a_limit_is_refused_with_the_cause():
    [refusal] = items_of("a.eml", part("<div>" * 3000, "html").encode())
    assert "nested too deeply" in refusal.reason
