"""Seeded damage to an office file: to the bytes of its zip, or to the tags and values of its XML."""

import copy

from lxml import etree

from stand_ins.documents.office import unzipped, zipped

_VALUES = ("", "0", "-1", "1", "9", "999999999", "9" * 5000, "²", "D800", "%9%0", "../..", "true", "restart", "begin")


def damaged(content, chance):
    if chance.random() < 0.2:
        return _scrambled(content, chance)
    parts = unzipped(content)
    names = [name for name in parts if name.endswith((".xml", ".rels")) and parts[name]]
    for name in dict.fromkeys(chance.choices(names, [len(parts[it]) ** 0.5 for it in names], k=3)):
        root = etree.fromstring(parts[name])
        elements = list(root.iter("*"))
        for _ in range(chance.randint(1, 20)):
            _change(chance.choice(elements), chance.choice(elements), chance)
        parts[name] = etree.tostring(root)
    name = chance.choice(names)
    if chance.random() < 0.1:
        parts[name] = _scrambled(parts[name], chance)
    elif chance.random() < 0.1:
        del parts[name]
    return zipped(parts)


def _scrambled(content, chance):
    changed = bytearray(content)
    for _ in range(chance.randint(1, 4)):
        reach = chance.choice([len(changed), min(len(changed), 600)])  # A zip's listing is at its end.
        changed[-1 - chance.randrange(reach)] = chance.randrange(256)
    return bytes(changed)


def _change(element, other, chance):
    match chance.randrange(5):
        case 0:
            element.tag = other.tag
        case 1 if len(other) < 10:
            element.insert(0, copy.deepcopy(other))
        case 2 if element.getparent() is not None:
            element.getparent().remove(element)
        case 3:
            element.text = chance.choice([None, *_VALUES])
        case _:
            for key in element.attrib:
                element.set(key, chance.choice([*_VALUES, *other.values()]))
