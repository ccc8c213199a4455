"""Invented files in other programs' formats. KEPT marks what must be stored, and LEFT what must not."""

import io
import json
import zipfile

NOON = 1_741_003_200  # 2025-03-03
STAMP = "2025-03-03T12:00:00Z"
SESSION = "5a0e9c1d-7b2f-4c3a-8d6e-0f1a2b3c4d5e"
PAGE_ID = "0123456789abcdef" * 2


def zipped(files):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            # A bare name would get the clock's time, and the bytes would differ from run to run.
            archive.writestr(zipfile.ZipInfo(name), as_bytes(content), zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def as_bytes(content):
    """A tuple is JSON Lines, and a list or a dict is JSON."""
    if isinstance(content, tuple):
        content = "".join(json.dumps(line) + "\n" for line in content)
    if isinstance(content, list | dict):
        content = json.dumps(content)
    return content if isinstance(content, bytes) else content.encode()


def chatgpt_chat(*turns, at=NOON):
    """Each turn is a role and a text, and perhaps more fields of its message."""
    mapping = {"0": {"parent": None, "message": None}}
    for number, (role, text, *more) in enumerate(turns, 1):
        message = {"author": {"role": role}, "create_time": at, "content": {"content_type": "text", "parts": [text]}}
        mapping[str(number)] = {"parent": str(number - 1), "message": message | dict(*more)}
    return {"title": "A chat", "create_time": at, "mapping": mapping, "current_node": str(len(turns))}


def pdf(*pages):
    streams = [f"BT /F1 12 Tf 50 700 Td ({text}) Tj ET" if text else "" for text in pages]
    kids = " ".join(f"{4 + 2 * number} 0 R" for number in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append("<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>")
    for number, stream in enumerate(streams):
        resources = "/MediaBox[0 0 600 800]/Resources<</Font<</F1 3 0 R>>>>"
        objects.append(f"<</Type/Page/Parent 2 0 R{resources}/Contents {5 + 2 * number} 0 R>>")
        objects.append(f"<</Length {len(stream)}>>\nstream\n{stream}\nendstream")
    body, table = "%PDF-1.4\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer\n<</Size {len(objects) + 1}/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


def _chatgpt():
    chat = chatgpt_chat(
        ("user", "LEFT instructions", {"metadata": {"is_visually_hidden_from_conversation": True}}),
        ("user", "KEPT mine\n> LEFT quotation"),
        ("assistant", "LEFT call", {"recipient": "python"}),
        ("tool", "LEFT result"),
        ("assistant", "KEPT answer", {"create_time": NOON - 1}),
    )
    chat["mapping"]["abandoned"] = chatgpt_chat(("user", "LEFT branch"))["mapping"]["1"]
    return {
        "conversations.json": [chat],
        "user.json": {"email": "LEFT"},
        "chat.html": "LEFT",
        "file-A1b2C3d4E5f6G7h8.md": "LEFT",
    }


def _claude_ai():
    def message(sender, *blocks, **more):
        return {"sender": sender, "text": "LEFT twin", "content": list(blocks), "created_at": STAMP, **more}

    mine = message("human", {"type": "text", "text": "KEPT mine"}, attachments=[{"extracted_content": "LEFT"}])
    answer = message("assistant", {"type": "tool_result", "text": "LEFT"}, {"type": "text", "text": "KEPT answer"})
    return {"conversations.json": [{"chat_messages": [mine, answer]}], "users.json": [{"full_name": "LEFT"}]}


def _claude_code():
    def line(kind, content, **more):
        head = {"parentUuid": None, "isSidechain": False, "type": kind, "timestamp": STAMP}
        return head | {"message": {"role": kind, "content": content}} | more

    session = (
        {"type": "mode", "message": "LEFT"},
        line("user", "<system-reminder>a </system-reminder> LEFT</system-reminder>KEPT mine"),
        line("user", [{"type": "tool_result", "content": [{"type": "text", "text": "LEFT"}]}]),
        line("user", "LEFT order to a subagent", isSidechain=True),
        line("user", "LEFT summary", isCompactSummary=True),
        line("user", "<command-name>LEFT</command-name>"),
        line("assistant", [{"type": "text", "text": "KEPT answer"}]),
    )
    return {f"{SESSION}.jsonl": session, f"{SESSION}/tool-results/a.txt": "LEFT"}


def _codex():
    def item(role, text):
        content = [{"type": "output_text" if role == "assistant" else "input_text", "text": text}]
        return {
            "timestamp": STAMP,
            "type": "response_item",
            "payload": {"type": "message", "role": role, "content": content},
        }

    lines = (
        {"timestamp": STAMP, "type": "session_meta", "payload": {"id": "1"}},
        item("developer", "LEFT"),
        item("user", "<skill>LEFT</skill>"),
        item("user", "<new_context>LEFT</new_context>"),
        item("user", "# AGENTS.md instructions for /srv\n\nLEFT"),
        item("user", "# Context from my IDE setup:\nLEFT\n## My request for Codex:\nKEPT mine"),
        {"timestamp": STAMP, "type": "event_msg", "payload": {"type": "user_message", "message": "LEFT twin"}},
        item("assistant", "KEPT answer"),
    )
    return {"rollout-1.jsonl": lines}


def _open_webui():
    hidden = '<details type="tool_calls">LEFT</details>'
    messages = {
        "q": {"parentId": None, "role": "user", "content": "KEPT mine", "timestamp": NOON},
        "new": {"parentId": "q", "role": "assistant", "content": f"{hidden}KEPT answer", "timestamp": NOON},
        "old": {"parentId": "q", "role": "assistant", "content": "LEFT", "timestamp": NOON},
    }
    chat = {"history": {"messages": messages, "currentId": "new"}, "params": {"system": "LEFT"}}
    return {"chats.json": [{"user_id": "u1", "chat": chat}]}


def _slack():
    def message(user, text, **more):
        return {"type": "message", "user": user, "text": text, "ts": f"{NOON}.000100", **more}

    day = [
        message("U1", "KEPT mine"),
        message("U9", "KEPT theirs &amp; <@U1>", user_profile={"real_name": "Tern"}, attachments=[{"text": "LEFT"}]),
        message("U1", "LEFT", subtype="channel_join"),
    ]
    users = [{"id": "U1", "name": "w", "profile": {"real_name": "Wren"}, "is_owner": True}]
    return {"users.json": users, "channels.json": [{"name": "LEFT"}], "mill/2025-03-02.json": day}


def _telegram():
    def message(author, text, **more):
        return {"type": "message", "date_unixtime": str(NOON), "from": author, "text": text, **more}

    messages = [
        message("Wren", ["KEPT ", {"type": "bold", "text": "mine"}, {"type": "blockquote", "text": "LEFT"}]),
        message("Wren", "KEPT theirs", forwarded_from="Tern"),
        message(None, "LEFT", type="service"),
    ]
    account = {"about": "An export.", "personal_information": {}, "chats": {"list": [{"messages": messages}]}}
    return {"result.json": account, "files/terms.txt": "LEFT"}


def _mail():
    def letter(sender, body, kind="plain"):
        return (
            f"From a@b.example Mon Mar  3 12:00:00 2025\nDate: Mon, 3 Mar 2025 12:00:00 +0000\nFrom: {sender}\n"
            f"Subject: Hops\nContent-Type: text/{kind}; charset=utf-8\n\n{body}\n\n"
        )

    mine = letter("Wren <w@mill.example>", "KEPT mine\n> LEFT\n-----Original Message-----\nLEFT")
    theirs = letter("Tern <t@mill.example>", "<style>LEFT</style>KEPT theirs<blockquote>LEFT</blockquote>", "html")
    return {"all.mbox": mine + theirs}


def _keep():
    def note(**fields):
        return {"isTrashed": False, "createdTimestampUsec": NOON * 10**6, **fields}

    return {
        "Keep/a.json": note(listContent=[{"text": "KEPT mine", "isChecked": True}]),
        "Keep/a.html": "LEFT",
        "Keep/b.json": note(textContent="LEFT", isTrashed=True),
    }


CHATS = {
    "ChatGPT": _chatgpt(),
    "Claude.ai": _claude_ai(),
    "Claude Code": _claude_code(),
    "Codex": _codex(),
    "Open WebUI": _open_webui(),
}
GROUPS = {
    "Slack": _slack(),
    "Telegram": _telegram(),
    "mail": _mail(),
    "WhatsApp": {
        "WhatsApp Chat.txt": '3/3/25, 12:00\u202fPM - Wren changed the subject to "a: LEFT"\r\n'
        "3/3/25, 12:01 PM - Wren: KEPT mine\n3/3/25, 12:02 PM - Tern: Look:\nKEPT theirs\n"
        "3/13/25, 1:00 PM - Tern: plan.md (file attached)\n",
        "plan.md": "LEFT",
    },
}
NOTES = {
    "Google Keep": _keep(),
    "Obsidian": {
        ".obsidian/templates.json": {"folder": "Forms"},
        "Forms/a.md": "LEFT",
        ".trash/b.md": "LEFT",
        "identity.md": "",
        "skills/2025-03-03.md": "KEPT [[LEFT|mine]] ![[LEFT.png]]",
    },
    "Logseq": {
        "logseq/config.edn": "{}",
        "logseq/bak/a.md": "LEFT",
        "journals/2025_03_03.md": "- KEPT mine\n  id:: LEFT\n  :LOGBOOK:\n  CLOCK: [LEFT]\n  :END:\n",
        "journals/2020_01_01.md": "-\n",
    },
    "Notion": {
        "Export-1-Part-1.zip": zipped(
            {
                f"Export-1/Log {PAGE_ID}/Row {PAGE_ID}.md": "# Row\n\nMade: March 3, 2025 12:00 PM\n\nKEPT mine",
                f"Export-1/Log {PAGE_ID}_all.csv": "Name\nLEFT",
                "Export-1/index.html": "LEFT",
                f"Export-1/Log {PAGE_ID}/Row/contract.txt": "LEFT",
            }
        )
    },
}
