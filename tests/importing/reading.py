"""Reads some bytes as a file of that name, without a home."""

import io

from stillhouse.importing import Input, Listed, items_in
from stillhouse.importing.readers.items import Document


def items_of(name, content):
    tree = Listed("", is_an_archive=False)
    tree.add(name, len(content), lambda: io.BytesIO(content))
    [file] = tree.files.values()
    return list(items_in(Input.of(file)))


def document_of(name, content):
    [document] = items_of(name, content)
    assert isinstance(document, Document), document
    return document
