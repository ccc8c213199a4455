"""Word, PowerPoint and OpenDocument files. The library alone only parses them and joins each paragraph's text."""

import zipfile

from lxml import etree

from benchmarks.formats import Format
from stand_ins.documents import odt, slides
from stand_ins.documents.random_word import random_docx

SENTENCE = "The cellar keeps {} sacks of amber malt, which the brewer counts on the first Monday of each month."
ROWS = [["Malt", "Sacks", "Price"], *([f"Lot {it}", str(it), f"{it}.50"] for it in range(6))]


def paragraphs(path):
    with zipfile.ZipFile(path) as archive:
        roots = [
            etree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith((".xml", ".rels"))
        ]
    return ["".join(paragraph.itertext()) for root in roots for paragraph in root.iter("{*}p", "{*}h")]


def talk(times):
    def slide(number):
        points = slides.shape(*(SENTENCE.format(it) for it in range(5)), role="body")
        content = points if number % 5 else slides.table(*ROWS)
        return slides.Slide(slides.shape(f"Month {number}", role="title") + content, notes=SENTENCE.format(number))

    return slides.pptx(*map(slide, range(30 * times)))


def report(times):
    def chapter(number):
        prose = odt.paragraph(SENTENCE.format(odt.span("Strong", number)) * 4)
        return odt.heading(1, f"Month {number}") + prose * 6 + odt.listed(*[[SENTENCE]] * 4) + odt.table(*ROWS)

    return odt.odt(*map(chapter, range(20 * times)))


FORMATS = [
    Format("lease.docx", lambda times: random_docx(0, blocks=300 * times)[0], "lxml", paragraphs),
    Format("talk.pptx", talk, "lxml", paragraphs),
    Format("report.odt", report, "lxml", paragraphs),
]
