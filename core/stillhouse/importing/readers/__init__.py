"""A reader for each format. To add one, write its module and name it here."""

from stillhouse.importing.readers import (
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    epub,
    html,
    ics,
    keep,
    logseq,
    mail,
    note,
    notion,
    obsidian,
    odt,
    open_webui,
    pdf,
    slack,
    slides,
    spreadsheet,
    table,
    telegram,
    vcf,
    whatsapp,
    word,
)
from stillhouse.importing.readers.items import Reader

READERS: list[Reader] = [
    module.READER
    # The first that recognises a file reads it.
    for module in (
        *(claude_code, codex, chatgpt, claude_ai, open_webui, slack, telegram, whatsapp, keep),
        *(notion, logseq, obsidian, mail, ics, vcf, table, spreadsheet),
        *(pdf, word, odt, slides, epub, html, note),
    )
]
