"""A formula of Word or PowerPoint, on one line."""

import re

from stillhouse.importing.readers.office.elements import Element, attribute, child, children, local, settings, within
from stillhouse.text.blocks import lowered, raised

_SHAPES = ("f", "sSup", "sSub", "sSubSup", "sPre", "limLow", "limUpp", "rad", "nary", "d", "func", "acc", "bar")
_ROWS = ("m", "mr", "eqArr")


def formula(element: "Element | None") -> str:
    if element is None:
        return ""
    return "".join(_written(it) for it in within(element, "t", *_SHAPES, *_ROWS))


def _written(element: Element) -> str:
    name = local(element.tag)

    def part(name: str) -> str:
        return formula(child(element, name))

    def sign(setting: str, default: str) -> str:
        return attribute(child(element, f"{name}Pr", setting), "val", default)[:1]

    def each(name: str) -> list[str]:
        return [formula(it) for it in children(element, name)]

    scripts = lowered(part("sub")) + raised(part("sup"))
    match name:
        case "t":
            return element.text or ""
        case "f":
            is_stack = settings(child(element, "fPr")).get("type") == "noBar"
            fraction = f"{_grouped(part('num'))}{' over ' if is_stack else '/'}{_grouped(part('den'))}"
            return f" {fraction} "  # So that two and a half is not 21/2.
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + scripts
        case "sPre":
            return scripts + part("e")
        case "limLow":
            return part("e") + lowered(part("lim"))
        case "limUpp":
            return part("e") + raised(part("lim"))
        case "rad":
            return f"{raised(part('deg'))}√({part('e')})"
        case "nary":
            return f"{sign('chr', '∫')}{scripts} {part('e')}"
        case "d":
            return sign("begChr", "(") + sign("sepChr", "|").join(each("e")) + sign("endChr", ")")
        case "func":
            return f"{part('fName')} {part('e')}"
        case "acc":
            return _grouped(part("e")) + sign("chr", "\u0302")
        case "bar":
            return _grouped(part("e")) + "\u0305"
        case "m":
            return "; ".join(map(_written, children(element, "mr")))
        case "mr":
            return ", ".join(each("e"))
        case _:
            return "; ".join(each("e"))


def _grouped(text: str) -> str:
    return text if re.fullmatch(r"[\d.]*|\w", text) else f"({text})"
