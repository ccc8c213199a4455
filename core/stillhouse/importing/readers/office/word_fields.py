"""Word's fields. Each has a code, which is not shown, and a result. They nest, and may run over several paragraphs."""

import re

from stillhouse.importing.readers.office.elements import Element, attribute, child, children, integer, is_on, settings
from stillhouse.importing.readers.office.lines import Line, Look
from stillhouse.importing.readers.office.package import LeftOut, Package

_WITHOUT_RESULT = re.compile(r"\s*(SYMBOL|EQ|LISTNUM|AUTONUM\w*|MACROBUTTON)\b")
_WITH_UNSEEN_RESULT = re.compile(r"\s*(SET|ASK|FORMDROPDOWN|FORMCHECKBOX)\b")


class Fields:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._depth = 0
        self.hiding: dict[int, bool] = {}
        """The open fields that hide what is being read, by depth, and whether each will show its result."""

    def mark(self, element: Element, line: Line, look: Look) -> None:
        kind = attribute(element, "fldCharType")
        if kind == "begin":
            if not self.hiding:
                _form_field(child(element, "ffData"), line, look)
            self._depth += 1
            self.hiding[self._depth] = True
        elif kind == "end":
            self.hiding.pop(self._depth, None)
            self._depth -= 1
        elif self.hiding.get(self._depth):
            del self.hiding[self._depth]

    def code(self, text: str) -> None:
        if _WITHOUT_RESULT.match(text):
            self._package.left_out.add(LeftOut.FIELDS)
        if _WITH_UNSEEN_RESULT.match(text) and self._depth in self.hiding:
            self.hiding[self._depth] = False


def _form_field(field: "Element | None", line: Line, look: Look) -> None:
    """These two kinds keep their value here, and not as a result."""
    for box in map(settings, children(field, "checkBox")):
        line.tick(is_on(box.get("checked", box.get("default"))), look)
    for menu in children(field, "ddList"):
        found = settings(menu)
        chosen = integer(found.get("result", found.get("default")))
        for entry in list(children(menu, "listEntry"))[chosen : chosen + 1]:
            line.add(attribute(entry), look)
