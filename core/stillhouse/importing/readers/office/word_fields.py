"""Word's fields. Each has a code, which is not shown, and a result. They nest, and may run over several paragraphs."""

import re

from stillhouse.importing.readers.office.elements import Element, attribute, child, children, integer, is_on, settings
from stillhouse.importing.readers.office.lines import Line, Look
from stillhouse.importing.readers.office.package import LeftOut, Package

_WITHOUT_RESULT = re.compile(r"(?i)(SYMBOL|EQ|LISTNUM|AUTONUM\w*|MACROBUTTON)\b")
_WITH_UNSEEN_RESULT = re.compile(r"(?i)(SET|ASK|FORMDROPDOWN|FORMCHECKBOX)\b")


class Fields:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._depth = 0
        self.hiding: dict[int, str] = {}
        """The open fields that hide what is being read, by depth, each with the start of its code."""

    def mark(self, element: Element, line: Line, look: Look) -> None:
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            if not self.hiding:
                _form_field(child(element, "ffData"), line, look)
            self._depth += 1
            self.hiding[self._depth] = ""
            return
        code = self.hiding.get(self._depth, "")
        if _WITHOUT_RESULT.match(code):
            self._package.left_out.add(LeftOut.FIELDS)
        if kind == "end" or not _WITH_UNSEEN_RESULT.match(code):
            self.hiding.pop(self._depth, None)
        if kind == "end":
            self._depth -= 1

    def code(self, text: str) -> None:
        """It may come in pieces."""
        if self._depth in self.hiding:
            self.hiding[self._depth] = (self.hiding[self._depth] + text).lstrip()[:20]


def _form_field(field: "Element | None", line: Line, look: Look) -> None:
    """These two kinds keep their value here, and not as a result."""
    for box in map(settings, children(field, "checkBox")):
        line.tick(is_on(box.get("checked", box.get("default"))), look)
    for menu in children(field, "ddList"):
        found = settings(menu)
        chosen = integer(found.get("result", found.get("default")))
        for entry in list(children(menu, "listEntry"))[chosen : chosen + 1]:
            line.add(attribute(entry), look)
