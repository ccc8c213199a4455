from benchmarks.formats import Format
from stand_ins.documents.pdf import Report


def report(times):
    return Report(seed=1, pages=20 * times, is_tidy=True).content


def text_alone(path):
    import pypdfium2

    return [page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(path)]


def text_and_places(path):
    """What any reading of columns, tables and hidden text must ask of it."""
    import pypdfium2

    for page in pypdfium2.PdfDocument(path):
        text = page.get_textpage()
        text.get_text_range()
        [text.get_charbox(at, loose=True) for at in range(text.count_chars())]
        [it.get_bounds() for it in page.get_objects()]
        page.render()


FORMATS = [
    Format("report.pdf", report, "pypdfium2, for text, places and a picture", text_and_places),
    Format("report.pdf", report, "pypdfium2, for bare text", text_alone),
]
