"""Invented books."""

from stand_ins.exports import zipped


def epub(chapters, more=None):
    """`chapters` are bodies of pages, in the order of reading. They are listed and stored in the opposite order."""
    names = [f"part {len(chapters) - number}.xhtml" for number in range(len(chapters))]
    items = [f'<item id="{name[5:-6]}" href="../text/{name.replace(" ", "%20")}"/>' for name in reversed(names)]
    spine = [f'<itemref idref="{name[5:-6]}"/>' for name in names]
    page = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
    files = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book/a.opf"/></rootfiles></container>',
        "book/a.opf": '<package xmlns="http://www.idpf.org/2007/opf" xmlns:dc="http://purl.org/dc/elements/1.1/">'
        f"<metadata><dc:title>On Malt</dc:title></metadata><manifest>{''.join(items)}</manifest>"
        f"<spine>{''.join(spine)}</spine></package>",
        **{f"text/{name}": page.format(body) for name, body in sorted(zip(names, chapters, strict=True))},
        **(more or {}),
    }
    return zipped({name: content for name, content in files.items() if content is not None})
