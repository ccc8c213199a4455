"""A year's ledger in each format of table."""

import csv
import io
import random
import zipfile

from lxml import etree

from benchmarks.formats import Format
from stand_ins.documents.sheets import Number, Raw, Sheet, ods, ods_row, ods_table, xlsx
from stand_ins.samples import prose

HEADER = ["Date", "Item", "Count", "Price", "Discount", "Remark"]


def ledger(times):
    rng = random.Random(0)
    words = prose(20_000).split()
    for _ in range(2000 * times):
        item, remark = (" ".join(rng.sample(words, count)) for count in (2, rng.choice((0, 0, 8))))
        yield (
            46023 + rng.randrange(365),
            item,
            rng.randrange(100),
            rng.uniform(1, 5000),
            rng.randrange(30) / 100,
            remark,
        )


def as_shown(times):
    for day, item, count, price, discount, remark in ledger(times):
        yield f"{day % 28 + 1} May 2026", item, str(count), f"£{price:,.2f}", f"{discount:.0%}", remark


def as_csv(times):
    text = io.StringIO()
    csv.writer(text).writerows([HEADER, *as_shown(times)])
    return text.getvalue().encode()


def as_xlsx(times):
    rows = (
        [Number(day, "dd/mm/yyyy"), item, count, Number(price, '"£"#,##0.00'), Number(discount, "0%"), remark]
        for day, item, count, price, discount, remark in ledger(times)
    )
    return xlsx(Sheet([HEADER, *rows]))


def as_ods(times):
    rows = (ods_row(*(cell or Raw("") for cell in row)) for row in as_shown(times))
    return ods(ods_table(ods_row(*HEADER), *rows))


def csv_alone(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def lxml_alone(path):
    """The stored value of each cell, which is not yet what it shows."""
    with zipfile.ZipFile(path) as archive:
        roots = [etree.fromstring(archive.read(name)) for name in archive.namelist() if name.endswith(".xml")]
    cells = (cell for root in roots for cell in root.iter("{*}c", "{*}si", "{*}table-cell"))
    return [(dict(cell.attrib), "".join(cell.itertext())) for cell in cells]


FORMATS = [
    Format("ledger.csv", as_csv, "csv", csv_alone),
    Format("ledger.xlsx", as_xlsx, "lxml", lxml_alone),
    Format("ledger.ods", as_ods, "lxml", lxml_alone),
]
