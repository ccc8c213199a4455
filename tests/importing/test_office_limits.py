"""Damaged and outsized office files are read or refused, and nothing else."""

import random
import struct
import subprocess
import sys

import pytest

from stand_ins.documents import odt, slides
from stand_ins.documents import word as w
from stand_ins.documents.damage import damaged
from stand_ins.documents.office import unzipped, zipped
from stand_ins.documents.random_word import random_docx
from stillhouse.importing.lines import Unreadable
from stillhouse.importing.readers.items import Document
from tests.importing.reading import items_of

MAIN = "word/document.xml"
UNDER_A_CAP = """
import resource, sys
from pathlib import Path
from tests.importing.reading import items_of

pages = int(Path("/proc/self/statm").read_text().split()[0])
resource.setrlimit(resource.RLIMIT_AS, [pages * resource.getpagesize() + 1_000_000_000] * 2)
for path in map(Path, sys.argv[1:]):
    [item] = items_of(path.name, path.read_bytes())
    print(getattr(item, "reason", "whole"))
"""
SAMPLES = {
    "a.docx": random_docx(1, blocks=8)[0],
    "a.pptx": slides.pptx(slides.Slide(slides.shape("Hops", role="body") + slides.table("ab", "cd"), notes="Damp")),
    "a.odt": odt.odt(odt.heading(1, "Stock"), odt.listed(["Hops", odt.frame("Dry")]), odt.table("ab", "cd")),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_a_damaged_file_is_read_or_refused_with_a_remedy(name):
    items = [item for seed in range(100) for item in items_of(name, damaged(SAMPLES[name], random.Random(seed)))]

    assert {type(item) for item in items} == {Document, Unreadable}
    reasons = {item.reason for item in items if isinstance(item, Unreadable)}
    assert [it for it in reasons if not any(fix in it for fix in ("save it again", "Unpack it", "split it"))] == []


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("content", [b"\xd0\xcf\x11\xe0", zipped({"notes.txt": "Hops"})], ids=["locked", "other"])
def test_another_kind_of_file_is_refused(name, content):
    [item] = items_of(name, content)

    assert f"save it again as {name[1:]}, without a password" in item.reason


def with_main(change):
    parts = unzipped(w.docx("WORDS"))
    return zipped(parts | {MAIN: change(parts[MAIN])})


def with_entities(declared):
    return with_main(
        lambda xml: xml.replace(b"?>", b"?><!DOCTYPE d [%b]>" % declared.encode()).replace(b"WORDS", b"&e9;")
    )


def with_a_false_size():
    content = bytearray(zipped({"_rels/.rels": bytes(60_000_000)}))
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 100)
    return bytes(content)


def nested(depth, wrap):
    content = w.paragraph("Core")
    for _ in range(depth):
        content = wrap(content)
    return w.docx(content)


def outsized(secret):
    """Each file, with what its reader must say."""
    damage = "save it again"
    padding = {"picture.png": random.Random(0).randbytes(400_000)}  # So that it is not refused for how well it packs.

    def padded(content):
        return zipped(unzipped(content) | padding)

    laughs = "".join(f'<!ENTITY e{it + 1} "{f"&e{it};" * 10}">' for it in range(9))
    chain = "".join(w.note("footnote", it, w.paragraph(w.cite("footnote", it + 1))) for it in range(2000))
    repeated = 'table:number-rows-repeated="999999999"'
    return {
        "bomb.docx": (zipped({MAIN: bytes(60_000_000)}), "unpacks to over"),
        "false-size.docx": (with_a_false_size(), damage),
        "many-bytes.docx": (padded(w.docx(" " * 50_000_000)), "over 50,000,000 bytes of XML"),
        "most-bytes.docx": (padded(w.docx(*["hop " * 240_000] * 50)), "whole"),
        "many-tags.docx": (padded(w.docx("<a/>" * 3_000_000)), "over 3,000,000 XML tags"),
        "most-tags.docx": (padded(w.docx(w.paragraph(properties=f"<b>{'<a/>.' * 2_990_000}</b>"))), "whole"),
        "laughs.docx": (with_entities(f'<!ENTITY e0 "ha">{laughs}'), damage),
        "outside.docx": (with_entities(f'<!ENTITY e9 SYSTEM "{secret.as_uri()}">'), damage),
        "long-name.docx": (w.docx(f'<a xmlns="{"x" * 1_000_000}">{"<p/>" * 100_000}</a>'), damage),
        "deep.docx": (nested(120, w.control), "whole"),
        "too-deep.docx": (nested(130, w.control), damage),
        "deep-tables.docx": (nested(80, lambda it: w.table([w.cell(it)])), "whole"),
        "doubling.docx": (nested(60, lambda it: w.table(["a", "b"], [w.cell(it, columns=2)])), "characters in tables"),
        "notes-in-notes.docx": (w.docx(w.paragraph(w.cite("footnote", 0)), footnotes=chain), damage),
        "huge-span.docx": (w.docx(w.table([w.cell("a", columns=999_999_999), "b"], ["c", "d"])), "whole"),
        "wide.docx": (w.docx(w.table(["a"] * 2000, *[["b"]] * 1000)), "over 1,000,000 table cells"),
        "huge-count.docx": (
            w.docx(
                w.paragraph("a", properties=w.numbered(1)),
                numbering=w.design(1, ("upperRoman", "%1" * 100_000)) + w.list_of(1, 1, start=999_999_999),
            ),
            "whole",
        ),
        "repeated.odt": (odt.odt(odt.table("ab", attributes=repeated)), "split it"),
    }


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux keeps to a cap on address space.")
def test_files_at_and_past_the_limits_are_read_or_refused_within_a_gigabyte(tmp_path, pytestconfig):
    secret = tmp_path / "secret.txt"
    secret.write_text("Secret")
    cases = outsized(secret)
    for name, (content, _) in cases.items():
        (tmp_path / name).write_bytes(content)

    command = [sys.executable, "-c", UNDER_A_CAP, *(tmp_path / name for name in cases)]
    result = subprocess.run(command, cwd=pytestconfig.rootpath, capture_output=True, text=True)

    assert result.stderr == ""
    said = dict(zip(cases, result.stdout.splitlines(), strict=True))
    assert {name: it for name, it in said.items() if cases[name][1] not in it} == {}
