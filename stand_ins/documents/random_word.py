"""A seeded Word document with every feature, and the words that a person sees in it."""

import random
from collections import Counter

from stand_ins.documents import word as w

_STYLES = (
    w.style("Kop1", name="heading 1", properties=w.numbered(1))
    + w.style("Paragraaf", based_on="Kop1", properties=w.numbered(1, 1) + w.setting("outlineLvl", 1))
    + w.style("Geheim", look="<w:vanish/>", kind="character")
)
_DESIGNS = w.design(1, ("decimal", "%1"), ("decimal", "%1.%2")) + w.design(
    2, ("decimal", "%1."), ("lowerLetter", "(%2)")
)


def random_docx(seed, blocks=30):
    """Returns the file and its words, in order. No word comes twice, and those that are not seen begin "unseen"."""
    writer = _Writer(random.Random(seed))
    header = writer.word()
    body = [writer.block() for _ in range(blocks)]
    content = w.docx(
        *body,
        section=w.margin("header", "header1") + w.margin("header", "header2", "first") + w.margin("footer", "footer1"),
        header1=w.paragraph(header),
        header2=w.paragraph("unseen"),
        footer1=w.paragraph(writer.word()),
        styles=_STYLES,
        numbering=_DESIGNS + w.list_of(1, 1) + "".join(w.list_of(2, it, start=1) for it in range(2, writer.lists + 1)),
        **{f"{kind}s": "".join(notes) for kind, notes in writer.notes.items()},
    )
    return content, writer.seen


class _Writer:
    def __init__(self, chance):
        self.seen = []
        self.lists = 1
        self.notes = {"footnote": [], "endnote": [], "comment": []}
        self._chance = chance
        self._counts = Counter()
        self._beside = []
        self._cited = []

    def word(self, into=None):
        self._counts["word"] += 1
        number = self._counts["word"]
        word = self._chance.choice([f"hop{number}", f"öl{number}", f"солод{number}", f"{number},000.5"])
        (self.seen if into is None else into).append(word)
        return word

    def block(self):
        kinds = [self._paragraph] * 3 + [self._heading, self._list, self._table, self._moved, self._in_a_control]
        xml = self._chance.choice(kinds)()
        self.seen += self._cited
        self._cited.clear()
        return xml

    def _paragraph(self):
        xml = w.paragraph(*(self._piece() + w.run(" ") for _ in range(self._chance.randint(1, 8))))
        self.seen += self._beside
        self._beside.clear()
        return xml

    def _in_a_control(self):
        return w.control(self._paragraph())

    def _moved(self):
        gone = w.paragraph(w.changed("moveFrom", "unseen"), properties=f"<w:rPr><w:moveFrom {w.CHANGE}/></w:rPr>")
        return gone + w.paragraph(w.changed("moveTo", self.word()))

    def _heading(self):
        counts = self._counts
        is_section = counts["chapter"] and self._chance.random() < 0.6
        counts["chapter"] += not is_section
        counts["section"] = counts["section"] + 1 if is_section else 0
        self.seen.append(f"{counts['chapter']}.{counts['section']}" if is_section else str(counts["chapter"]))
        return w.paragraph(self.word(), style="Paragraaf" if is_section else "Kop1")

    def _list(self):
        self.lists += 1
        xml = ""
        for number in range(1, self._chance.randint(2, 4)):
            for depth, marker in [(0, f"{number}."), (1, "(a)"), (1, "(b)")][: self._chance.randint(1, 3)]:
                self.seen.append(marker)
                xml += w.paragraph(self.word(), properties=w.numbered(self.lists, depth))
        return xml

    def _table(self):
        rows = [w.row(self.word(), self.word(), self.word())]
        for _ in range(self._chance.randint(1, 4)):
            rows.append(self._chance.choice([self._row, self._row, self._merged_rows, self._deleted_row])())
        return w.table(*rows, self._row()) + w.paragraph()

    def _row(self):
        first = w.cell(self._paragraph())
        second = w.control(w.cell(self.word()))
        if self._chance.random() < 0.7:
            return w.row(first, second, self.word(), properties=f"<w:ins {w.CHANGE}/>")
        return w.row(first, second, w.cell(w.table([self.word(), self.word()], [self.word(), self.word()]), ""))

    def _merged_rows(self):
        """A merged cell stands in each of its places."""
        tall, wide = self.word(), self.word()
        self.seen += [wide, tall]
        upper = w.row(w.cell(tall, merge="restart"), w.cell(wide, columns=2))
        return upper + w.row(w.cell(merge="continue"), self.word(), self.word())

    def _deleted_row(self):
        return w.row(*[w.cell(w.paragraph(w.changed("del", "unseen")))] * 3, properties=f"<w:del {w.CHANGE}/>")

    def _piece(self):
        is_ticked = self._chance.random() < 0.5
        tick = "[x]" if is_ticked else "[ ]"
        figure = self._chance.randint(2, 9)
        raised = "²³⁴⁵⁶⁷⁸⁹"[figure - 2]
        pieces = [
            *[self._cut_word] * 6,
            lambda: w.changed("del", "unseen") + w.changed("ins", self.word()),
            lambda: w.run("unseen", "<w:vanish/>") + w.run("unseen", w.setting("rStyle", "Geheim")),
            lambda: w.run("unseen", self._chance.choice([w.setting("sz", 2), w.WHITE + w.shading("FFFFFF")])),
            lambda: w.run(self.word(), w.WHITE + w.shading("1F3864")),
            lambda: w.control(w.run(self.word()), w.setting("alias", "unseen")),
            lambda: f'<w:hyperlink w:anchor="unseen"><w:smartTag>{w.run(self.word())}</w:smartTag></w:hyperlink>',
            lambda: w.field("IF unseen", self.word(), in_code=w.field("REF unseen", "unseen")),
            lambda: f'<w:fldSimple w:instr="REF unseen">{w.run(self.word())}</w:fldSimple>',
            lambda: w.menu(1, "unseen", self.word()),
            lambda: self._as(tick, w.check_box(is_ticked)),
            lambda: self._as(tick, w.old_check_box(is_ticked)),
            lambda: self._as(f"10{raised}", w.run("10") + w.run(figure, w.SUPERSCRIPT)),
            lambda: self._as("CO₂", w.run("CO") + w.run(2, w.SUBSCRIPT)),
            lambda: self._as(f"~~{figure}00~~ 240", w.run(f"{figure}00", "<w:strike/>") + w.run(240)),
            lambda: self._as("μg", w.symbol("Symbol", "F06D") + w.run("g")),
            lambda: self._as(f"x{raised}", w.math("oMath", w.math("sSup", e="x", sup=str(figure)))),
            lambda: w.text_box(self.word(self._beside)),
            lambda: self._note("footnote"),
            lambda: self._note("endnote"),
            lambda: self._note("comment"),
        ]
        return self._chance.choice(pieces)()

    def _cut_word(self):
        word = self.word()
        cut = self._chance.randrange(len(word))
        return w.run(word[:cut], "<w:b/>") + '<w:proofErr w:type="spellStart"/>' + w.run(word[cut:])

    def _as(self, seen, xml):
        self.seen += seen.split()
        return xml

    def _note(self, kind):
        number = len(self.notes[kind]) + 1
        self._cited += ["Comment", "by", "Ines:"] if kind == "comment" else [kind.title(), f"{number}:"]
        self.notes[kind].append(w.note(kind, number + 1, self.word(self._cited)))
        return self._as("" if kind == "comment" else f"[{kind} {number}]", w.cite(kind, number + 1))
