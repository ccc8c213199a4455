"""The zip of XML parts that an office file is."""

import io
import posixpath
import zipfile

_OPEN_XML = "http://schemas.openxmlformats.org"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{address}"'
    for prefix, address in {
        "w": f"{_OPEN_XML}/wordprocessingml/2006/main",
        "p": f"{_OPEN_XML}/presentationml/2006/main",
        "a": f"{_OPEN_XML}/drawingml/2006/main",
        "c": f"{_OPEN_XML}/drawingml/2006/chart",
        "dgm": f"{_OPEN_XML}/drawingml/2006/diagram",
        "wp": f"{_OPEN_XML}/drawingml/2006/wordprocessingDrawing",
        "m": f"{_OPEN_XML}/officeDocument/2006/math",
        "r": f"{_OPEN_XML}/officeDocument/2006/relationships",
        "mc": f"{_OPEN_XML}/markup-compatibility/2006",
        "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        "v": "urn:schemas-microsoft-com:vml",
        "o": "urn:schemas-microsoft-com:office:office",
    }.items()
)


def zipped(parts):
    saved = io.BytesIO()
    with zipfile.ZipFile(saved, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=1)
    return saved.getvalue()


def unzipped(content):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def part(tag, content, attributes=""):
    return f'<?xml version="1.0" encoding="UTF-8"?><{tag} {NAMESPACES} {attributes}>{content}</{tag}>'


def links(source, targets):
    """The part that holds the links of `source`. `targets` has the kind of each path, which is also the link's id."""
    folder, name = posixpath.split(source)
    listed = "".join(
        f'<Relationship Id="{posixpath.basename(path)}" Type="{_OPEN_XML}/officeDocument/2006/relationships/{kind}" '
        f'Target="{posixpath.relpath(path, folder or ".")}"/>'
        for path, kind in targets.items()
    )
    xml = f'<Relationships xmlns="{_OPEN_XML}/package/2006/relationships">{listed}</Relationships>'
    return {posixpath.join(folder, "_rels", f"{name}.rels"): xml}


def content_types(types):
    listed = "".join(
        f'<Override PartName="/{path}" ContentType="application/vnd.openxmlformats-officedocument.{kind}+xml"/>'
        for path, kind in types.items()
    )
    default = '<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>'
    return {"[Content_Types].xml": f'<Types xmlns="{_OPEN_XML}/package/2006/content-types">{default}{listed}</Types>'}
