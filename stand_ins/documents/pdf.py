"""Writes PDFs, stroke by stroke. Every letter is half as wide as its type is large, to make layouts easy to plan."""

import random
import re
import textwrap
import zlib
from dataclasses import dataclass, field

from stillhouse.text.blocks import TICKED, UNTICKED, Heading, ListItem, Page, Paragraph, Table, raised

WIDTH, HEIGHT = 600, 800
LEFT, RIGHT, TOP, BOTTOM = 50, 550, 110, 690
LEADING = 13
_TURNS = {0: "1 0 0 1 0 0", 90: f"0 1 -1 0 {HEIGHT} 0", 180: f"-1 0 0 -1 {WIDTH} {HEIGHT}", 270: f"0 -1 1 0 0 {WIDTH}"}
_FOREIGN = "ﬁﬂéאבגדהוזחטי日本語価格円会議東京。•"
"""They are painted as Latin capitals, and only the font's map tells what they are."""


def width_of(text, size=10):
    return len(text) * size / 2


def stream(content, entries=""):
    packed = zlib.compress(content.encode() if isinstance(content, str) else content).decode("latin-1")
    return f"<<{entries}/Filter[/FlateDecode]/Length {len(packed)}>>stream\n{packed}\nendstream"


@dataclass
class Sheet:
    """A page, measured from its top left as it is read."""

    rotation: int = 0
    strokes: list[str] = field(default_factory=list)
    annotations: list[str] = field(default_factory=list)
    tags: list[str] = field(default_factory=list)
    row_width: int = 0
    """If it is set, all that is tagged makes one table."""

    def text(self, x, y, text, size=10, *, font="F", style="", tag=None):
        codes = "".join(f"{ord(it) if it.isascii() else 128 + _FOREIGN.index(it):02x}" for it in text)
        stroke = f"q {style} BT /{font} {size} Tf {x:.2f} {HEIGHT - y:.2f} Td <{codes}> Tj ET Q"
        if tag:
            stroke = f"/{tag} <</MCID {len(self.tags)}>> BDC {stroke} EMC"
            self.tags.append(tag)
        self.strokes.append(stroke)
        return self

    def lines(self, x, y, lines, leading=LEADING):
        for at, line in enumerate(lines):
            self.text(x, y + at * leading, line)
        return self

    def rows(self, xs, y, rows, leading=16):
        for at, row in enumerate(rows):
            for x, cell in zip(xs, row, strict=True):
                self.text(x, y + at * leading, cell)
        return self

    def tagged_rows(self, xs, y, rows):
        self.row_width = len(xs)
        for at, row in enumerate(rows):
            for x, cell in zip(xs, row, strict=True):
                self.text(x, y + at * 50, cell, tag="TD")
        return self

    def rule(self, x, y, to_x, to_y):
        self.strokes.append(f"{x} {HEIGHT - y} m {to_x} {HEIGHT - to_y} l S")
        return self

    def fill(self, x, y, width, height, grey):
        self.strokes.append(f"q {grey} g {x} {HEIGHT - y - height} {width} {height} re f Q")
        return self

    def scan(self):
        self.strokes.append(f"q {WIDTH - 40} 0 0 {HEIGHT - 80} 20 60 cm /Scan Do Q")
        return self

    def annotate(self, x, y, entries, width=120):
        corners = [(x, HEIGHT - y - 4), (x + width, HEIGHT - y + 10)]
        a, b, c, d, e, f = map(int, _TURNS[self.rotation].split())
        box = " ".join(f"{a * x + c * y + e} {b * x + d * y + f}" for x, y in corners)
        self.annotations.append(f"<</Type/Annot/Rect[{box}]{entries}>>")
        return self

    def answer(self, x, y, value):
        """A form's field: a tick for a bool, else text."""
        name = f"/Subtype/Widget/T(field {id(self)} {len(self.annotations)})"
        if isinstance(value, bool):
            state = "/Yes" if value else "/Off"
            return self.annotate(x, y, f"{name}/FT/Btn/V{state}/AS{state}/AP<</N<</Yes 4 0 R/Off 4 0 R>>>>", 12)
        return self.annotate(x, y, f"{name}/FT/Tx/V({value})")


def pdf_of(*sheets, bookmarks=(), forms=()):
    """`bookmarks` are titles on the first page. `forms` are drawn by `/X0 Do` and so on."""
    objects = ["", ""]

    def add(content):
        objects.append(content)
        return f"{len(objects)} 0 R"

    def parent(tag, children):
        added = add(f"<</S/{tag}/P {root}/K[{' '.join(children)}]>>")
        for at in (int(child.split()[0]) - 1 for child in children):
            objects[at] = objects[at].replace(f"/P {root}", f"/P {added}")
        return added

    pairs = "".join(f"<{128 + at:02x}><{ord(letter):04x}>" for at, letter in enumerate(_FOREIGN))
    letters = add(
        stream(f"1 begincodespacerange <00><ff> endcodespacerange {len(_FOREIGN)} beginbfchar {pairs} endbfchar")
    )
    add(stream("", "/Subtype/Form/BBox[0 0 9 9]"))
    capitals = "".join(f"/{chr(65 + at % 26)}" for at in range(len(_FOREIGN)))
    font = f"/Type/Font/Subtype/Type1/FirstChar 0/LastChar 255/Widths[{'500 ' * 256}]"
    mapped = f"{font}/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[128{capitals}]>>/ToUnicode {letters}"
    glyph = add(stream("500 0 d0 50 0 400 700 re f"))
    unmapped = (
        f"{font.replace('Type1', 'Type3')}/FontBBox[0 0 500 700]/FontMatrix[.001 0 0 .001 0 0]"
        f"/CharProcs<</g {glyph}>>/Encoding<</Differences[0{'/g' * 128}]>>"
    )
    fonts = f"/F<<{mapped}/BaseFont/Courier>>/Bold<<{mapped}/BaseFont/Courier-Bold>>/Unmapped<<{unmapped}>>"
    scan = add(stream(b"\xf0\xc0\xd0\xe0", "/Subtype/Image/Width 2/Height 2/ColorSpace/DeviceGray/BitsPerComponent 8"))
    layer = add("<</Type/OCG/Name(Draft)>>")
    drawings = "".join(f"/X{at} {add(stream(it, '/Subtype/Form/BBox[0 0 600 800]'))}" for at, it in enumerate(forms))
    resources = add(f"<</Font<<{fonts}>>/XObject<</Scan {scan}{drawings}>>/Properties<</Off {layer}>>>>")
    root = add("")
    pages, fields, elements, parents = [], [], [], []
    for number, sheet in enumerate(sheets):
        content = add(stream("\n".join([f"{_TURNS[sheet.rotation]} cm", *sheet.strokes])))
        annotations = [add(it) for it in sheet.annotations]
        fields += [it for it, source in zip(annotations, sheet.annotations, strict=True) if "/Widget" in source]
        size = f"{HEIGHT} {WIDTH}" if sheet.rotation % 180 else f"{WIDTH} {HEIGHT}"
        pages.append(
            add(
                f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 {size}]/Rotate {sheet.rotation}/Resources {resources}"
                f"/Contents {content}/Annots[{' '.join(annotations)}]/StructParents {number}>>"
            )
        )
        own = [add(f"<</S/{tag}/P {root}/Pg {pages[-1]}/K {at}>>") for at, tag in enumerate(sheet.tags)]
        parents.append(f"{number}[{' '.join(own)}]")
        if sheet.row_width:
            own = [
                parent(
                    "Table",
                    [parent("TR", own[at : at + sheet.row_width]) for at in range(0, len(own), sheet.row_width)],
                )
            ]
        elements += own
    tree = f"<</Type/StructTreeRoot/K[{' '.join(elements)}]/ParentTree<</Nums[{' '.join(parents)}]>>>>"
    objects[int(root.split()[0]) - 1] = tree
    outline = "null"
    for title in reversed(bookmarks):
        outline = add(f"<</Title({title})/Dest[{pages[0]}/Fit]/Next {outline}>>")
    objects[0] = (
        f"<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[{' '.join(fields)}]>>/Outlines<</First {outline}>>"
        f"/MarkInfo<</Marked true>>/StructTreeRoot {root}/OCProperties<</OCGs[{layer}]/D<</OFF[{layer}]>>>>>>"
    )
    objects[1] = f"<</Type/Pages/Kids[{' '.join(pages)}]/Count {len(pages)}>>"
    return _file_of(objects)


def _file_of(objects):
    pieces, table, length = ["%PDF-1.7\n"], [f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"], 9
    for number, content in enumerate(objects, 1):
        table.append(f"{length:010} 00000 n \n")
        pieces.append(f"{number} 0 obj\n{content}\nendobj\n")
        length += len(pieces[-1])
    trailer = f"trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{length}\n%%EOF"
    return "".join([*pieces, *table, trailer]).encode("latin-1")


class Report:
    """A random document, with the blocks that a person would read in it. Every hidden word is HIDDEN."""

    def __init__(self, seed, pages=3, *, is_tidy=False):
        """`is_tidy` if it is drawn in reading order and hides nothing, as most files are."""
        self._random = random.Random(seed)
        self.blocks, self.sheets = [], []
        self._features = [self._prose, self._columns, self._table, self._list, self._form, self._scripts, self._heading]
        self._is_tidy = is_tidy
        self._turn_page()
        self._prose()
        while len(self.sheets) < pages or self._y < BOTTOM - 200:
            if self._y > BOTTOM - 200:
                self._turn_page()
                self._prose()
            self._random.choice(self._features)()
            self._y += 50
        self._end_page()
        self.content = pdf_of(*self.sheets)

    def _word(self):
        syllables = self._random.choices(["ba", "ke", "lo", "mur", "ni", "pra", "sto", "tu", "fi", "wen"], k=3)
        return "".join(syllables[: self._random.randint(2, 3)])

    def _words(self, fewest, most):
        return " ".join(self._word() for _ in range(self._random.randint(fewest, most))).capitalize()

    def _figure(self):
        number = self._random.randint(1, 99_999)
        return self._random.choice([f"{number:,}", f"{number / 100:.2f}", f"-{number % 100}", f"{number % 100}%"])

    def _end_page(self):
        if len(self.sheets) == 1:
            self.blocks.append(Paragraph("Page 1"))
        if self._random.random() < 0.4:
            comment = self._words(2, 4)
            self._sheet.annotate(560, 200, f"/Subtype/Text/Contents({comment})", 20)
            self.blocks.append(Paragraph(f"Comment: {comment}"))
        if not self._is_tidy:
            self._random.shuffle(self._sheet.strokes)
            self._hide()

    def _turn_page(self):
        if self.sheets:
            self._end_page()
        self._sheet = Sheet(0 if self._is_tidy else self._random.choice(list(_TURNS)))
        self.sheets.append(self._sheet)
        self._sheet.text(LEFT, 40, "Quarterly report", 8).text(280, 770, f"Page {len(self.sheets)}", 8)
        self.blocks += [Page(len(self.sheets)), *[Paragraph("Quarterly report")] * (len(self.sheets) == 1)]
        self._y = TOP

    def _hide(self):
        sheet = self._sheet
        sheet.text(LEFT, 715, "HIDDEN", style="1 g").text(150, 715, "HIDDEN", style="3 Tr")
        sheet.text(250, 715, "HIDDEN").fill(245, 700, 60, 22, self._random.choice([0, 1]))
        sheet.text(350, 715, "HIDDEN", style="0 0 9 9 re W n").text(700, 715, "HIDDEN").text(450, 715, "HIDDEN", 0.5)
        sheet.text(LEFT, 735, "HIDDEN").strokes[-1] = f"/OC /Off BDC {sheet.strokes[-1]} EMC"
        sheet.annotate(150, 735, "/Subtype/FreeText/F 2/Contents(HIDDEN)")

    def _set(self, x, y, line, width=0):
        """Whole, or a word at a time with no spaces. With a width, it is justified."""
        words = line.replace("fi", "ﬁ").split()
        if not width and (self._is_tidy or self._random.random() < 0.5):
            self._sheet.text(x, y, " ".join(words))
            return
        space = (width - width_of("".join(words))) / (len(words) - 1) if width else 3
        for word in words:
            self._sheet.text(x, y, word)
            x += width_of(word) + space

    def _wrapped(self, text, width):
        lines, line = [], ""
        for word in text.split():
            room = int(width / 5) - len(line) - 1
            if len(word) <= room:
                line = f"{line} {word}".strip()
            elif room >= 4 and word.isalpha() and len(word) - room > 1:
                lines.append(f"{line} {word[: room - 1]}-")
                line = word[room - 1 :]
            else:
                lines.append(line)
                line = word
        return [*lines, line]

    def _prose(self, count=1):
        text = " ".join(f"{self._words(8, 14)} {self._figure()} {self._word()}." for _ in range(4))
        width = (RIGHT - LEFT - 20 * (count - 1)) / count
        lines = self._wrapped(text, width)
        depth = -(-len(lines) // count)
        is_justified = not self._is_tidy and self._random.random() < 0.5
        for at, line in enumerate(lines):
            x, y = LEFT + at // depth * (width + 20), self._y + at % depth * LEADING
            self._set(x, y, line, width if is_justified and at < len(lines) - 1 else 0)
        self.blocks.append(Paragraph(text))
        self._y += depth * LEADING + 25

    def _columns(self):
        self._prose(self._random.choice([2, 3]))

    def _heading(self):
        text = self._words(1, 4)
        self._sheet.text(LEFT, self._y, text, 16)
        self.blocks.append(Heading(1, text))
        self._y += 25
        self._prose()

    def _list(self):
        is_numbered = self._random.random() < 0.5
        for number in range(1, 5):
            text, depth = self._words(3, 20), int(number == 3)
            marker = f"{number}." if is_numbered else "•"
            self._sheet.text(LEFT + 20 * depth, self._y, marker)
            for line in textwrap.wrap(text, 88):
                self._set(LEFT + 20 * depth + 20, self._y, line)
                self._y += LEADING
            self.blocks.append(ListItem(marker.replace("•", "-"), text, depth))

    def _table(self):
        count, is_ruled = self._random.randint(3, 5), self._random.random() < 0.5
        xs = [LEFT, *range(190, 191 + 85 * (count - 1), 85)]
        header = [self._words(1, 1) for _ in range(count)]
        self._row(xs, header, is_ruled)
        self.blocks.append(Table(header, []))
        for _ in range(self._random.randint(3, 25)):
            if self._y > BOTTOM - 30:
                self._turn_page()
                self.blocks.append(Table(header, []))
                if self._random.random() < 0.5:
                    self._row(xs, header, is_ruled)
            row = [self._words(1, 6), *(self._figure() for _ in range(count - 1))]
            if self._random.random() < 0.4:
                row[self._random.randrange(1, count)] = ""
            self._row(xs, row, is_ruled)
            self.blocks[-1].rows.append(row)

    def _row(self, xs, row, is_ruled):
        lines = textwrap.wrap(row[0], 24)
        self._sheet.lines(xs[0] + 4, self._y, lines, 12)
        for right, cell in zip(xs[2:], row[1:], strict=True):
            self._sheet.text(right - 4 - width_of(cell), self._y, cell)
        top, bottom = self._y - 11, self._y - 11 + 12 * len(lines) + 4
        if is_ruled:
            self._sheet.rule(xs[0], top, xs[-1], top).rule(xs[0], bottom, xs[-1], bottom)
            for x in xs:
                self._sheet.rule(x, top, x, bottom)
        self._y += bottom - top

    def _form(self):
        for value in (self._figure(), True, False):
            label = f"{self._words(1, 2)}:"
            self._sheet.text(LEFT, self._y, label).answer(200, self._y, value)
            self.blocks.append(Paragraph(f"{label} { {True: TICKED, False: UNTICKED}.get(value, value) }"))
            self._y += 22

    def _scripts(self):
        label, power = f"{self._words(2, 3)} 10", str(self._random.randint(2, 19))
        self._sheet.text(LEFT, self._y, label).text(LEFT + width_of(label), self._y - 4, power, 7)
        hebrew = " ".join("".join(self._random.sample("אבגדהוזחטי", 4)) for _ in range(3))
        japanese = "".join(self._random.sample("日本語価格円会議東京", 8))
        self._sheet.text(RIGHT - width_of(hebrew), self._y + 35, hebrew[::-1]).text(LEFT, self._y + 70, japanese)
        self.blocks += [Paragraph(label + raised(power)), Paragraph(hebrew), Paragraph(japanese)]
        self._y += 70


def mutated(content, chance):
    """With a few faults. Its streams are unpacked first, or the faults would seldom get past their checksums."""
    content = re.sub(rb"(?s)/Filter\[/FlateDecode\]/Length \d+>>stream\n(.*?)\nendstream", _unpacked, content)
    for _ in range(chance.randint(1, 12)):
        at = chance.randrange(len(content))
        number = re.compile(rb"-?[\d.]+").search(content, at)
        if number and chance.random() < 0.6:
            odd = chance.choice([b"0", b"-1", b"1", b"99999", b"-2147483648", b"0.00001", b"9" * 38 + b".0"])
            content = content[: number.start()] + odd + content[number.end() :]
        else:
            other = chance.randrange(len(content))
            piece = chance.choice([b"", chance.randbytes(3), content[other : other + 80]])
            content = content[:at] + piece + content[at + chance.randint(0, 20) :]
    return content


def _unpacked(match):
    return b">>stream\n" + zlib.decompress(match[1]) + b"\nendstream"
