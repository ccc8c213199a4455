"""Notes, transcripts, tables and whole homes come in, by the command and by upload."""

import json

import pytest

from stand_ins.samples import TOPICS, teachings, write_lines
from stand_ins.scripted_ollama import prompt_of
from stand_ins.snapshots import files_in
from stillhouse.importing import finding, importer

CHAT = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": "Where is the fuse box?"},
    {"role": "assistant", "content": [{"type": "text", "text": "Under the stairs."}]},
]
TABLE = 'author,text,date\nWren,"Mind the step, it is loose.",2026-03-01\nTern,Café opens at nine.,2026-03-02\n'
THEIR_FILES = {
    "identity.md": "I tend a lighthouse.\n",
    "constitution/axioms.md": "# Axioms\n\nKeep the lamp lit.\n",
    "skills/trim-wicks-20260301.md": "# Trim wicks\n\nCut straight.\n\n## When to Use\n\nWhen a lamp smokes.\n",
    "skills/empty.md": "",
    "skills/Polish.MD": "# Polish\n\nRub the lens.\n",
    "skills/nested/SKILL.md": "# Nested\n",
    "rules/log-storms-20260302.md": "# Log storms\n\n**Practice:** Note every storm.\n\n**Rationale:** We forget.\n",
    "views/weather.md": "---\nthreshold: 0.55\n---\n\nWind, fog and rain.\n",
    "domain.json": json.dumps({"description": "Coastal life.", "submolts": {"subscribed": ["sea"], "default": "sea"}}),
    "knowledge.json": json.dumps([TOPICS[5], {"pattern": TOPICS[6], "distilled": "2026-03-01T09:00+00:00"}]),
    "credentials.json": json.dumps({"api_key": "moltbook_sk_" + "0a" * 12}),
    "prompts/distill.md": "{episodes}",
}


@pytest.fixture(params=["embedded", "served"])
def command(request, agent, cli):
    if request.param == "served":
        request.getfixturevalue("api")
    return cli


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (path := tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def theirs(saved):
    identity, *_ = [saved(f"moltbook/{name}", text) for name, text in THEIR_FILES.items()]
    folder = identity.parent
    write_lines(folder / "logs/2026-03-01.jsonl", teachings(2))
    write_lines(folder / "logs/audit.jsonl", [{"command": "insight"}])
    return folder


def stored(agent):
    found = (logged.episode for logged in agent._workspace.memory.episodes.all())
    return [(episode.source_type, episode.authors, episode.text) for episode in found]


def test_the_air_gapped_office(command, saved, ollama, clock, checker):
    saved("notes/facilities/Boiler.md", "# Boiler\n\nLesson: Bleed the boiler valve before the first frost.\n")
    saved("notes/lunch.txt", f"Lesson: {TOPICS[1]}")
    folder = saved("notes/photo.png", b"\x89PNG").parent
    assert command("import", folder, "--as-owner", "--json").json["episodes"] == 2
    assert command("distill", "--json").json["patterns_added"] == 2
    clock.advance(days=3)
    ollama.replies = [{"answer": "Bleed its valve before the frost."}]
    said = command("ask", "What does the boiler need?").stdout
    assert "Bleed the boiler valve" in prompt_of(ollama.chats[-1])
    assert ("Boiler.md > Boiler, " in said, "lunch" in said) == (True, False)


def test_a_whole_home_moves_in_after_one_confirmation(command, theirs, agent, home, character, prompt_for, ollama):
    source = files_in(theirs)
    before = character()
    first = command("import", theirs, "--json").json
    assert (first["episodes"], first["patterns"], character()) == (2, 2, before)
    assert first["carried"] == ["stillhouse.toml (outward.communities)", "views/weather.md", "prompts/domain.md"]
    left = " ".join(first["not_carried"])
    assert all(name in left for name in ("--yes", "credentials.json", "prompts", "empty.md", "nested", "thresholds"))

    second = command("import", theirs, "--yes", "--json").json
    command("ask", "My lamp smokes. What now?")
    prompt = prompt_of(ollama.chats[-1])
    assert all(text in prompt for text in ("lighthouse", "lamp lit", "Cut straight", "every storm"))
    assert "Rub the lens" in (home / "skills/polish/SKILL.md").read_text()
    assert (second["episodes"], files_in(theirs)) == (0, source)
    assert not any(b"moltbook_sk" in content for content in files_in(home).values())
    command("rollback", second["revision"])
    assert character() == before


def test_a_key_is_taken_only_when_asked(cli, agent, theirs, home):
    assert cli("import", theirs, "--take-key").exit_code == 0
    assert (home / "state/moltbook/key").read_text().startswith("moltbook_sk_0a")


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("chat.json", json.dumps(CHAT, indent=2)),
        ("chat.json", json.dumps({"title": "Fuses", "Messages": CHAT})),
        ("chat.jsonl", "\n".join(map(json.dumps, CHAT))),
        ("chats.jsonl", json.dumps({"messages": CHAT})),
        ("chat.csv", "Role;Content\nUser;Where is the fuse box?\nAssistant;Under the stairs.\n"),
        ("chat.csv", "role,message\nsystem,Be brief.\nuser,Where is the fuse box?\nChatGPT,Under the stairs.\n"),
    ],
)
def test_a_transcript_in_any_form_is_one_exchange(cli, agent, saved, name, content):
    cli("import", saved(name, content), "--author", "Ada")
    assert stored(agent) == [("external", ("ada",), "Where is the fuse box?Under the stairs.")]


def test_another_assistants_words_never_get_the_owners_trust(command, agent, saved):
    command("import", saved("chat.json", json.dumps(CHAT)), "--as-owner")
    assert [(source, "stairs" in text) for source, _, text in stored(agent)] == [("owner", False), ("mixed", True)]
    assert "not both" in command("import", saved("chat.json", "[]"), "--as-owner", "--author", "Ada").stderr


@pytest.mark.parametrize(
    ("record", "source"),
    [
        ({"role": "assistant", "text": "Hello."}, "mixed"),
        ({"role": "HAL", "content": "Hello."}, "external"),
        ({"role": "Developer", "text": "Hello."}, "owner"),
    ],
)
def test_a_role_decides_whose_words_they_are(agent, file_of, record, source):
    agent.import_paths(file_of(record), as_owner=True)
    assert [found for found, _, _ in stored(agent)] == [source]


def test_a_conversation_with_a_text_of_its_own_keeps_both(agent, file_of):
    assert agent.import_paths(file_of({"text": "Fuses", "messages": CHAT})).episodes == 2


@pytest.mark.parametrize(
    ("content", "texts"),
    [
        ("text\nIt costs 1,500 euros\nPens, notes, and paper\n", ["It costs 1,500 euros", "Pens, notes, and paper"]),
        ("Notes\nFirst\nPens, notes, paper\nInk, too\n", ["First", "Pens, notes, paper", "Ink, too"]),
        ("author,comment\nWren,text\nTern,note\n", ["text", "note"]),
    ],
)
def test_a_row_is_never_taken_for_the_header(agent, saved, content, texts):
    agent.import_paths(saved("a.csv", content))
    assert [text for _, _, text in stored(agent)] == texts


@pytest.mark.parametrize(
    "content",
    [
        TABLE.encode("utf-8-sig"),
        TABLE.replace("\n", "\r\n").encode("utf-16"),
        TABLE.encode("cp1252"),
        "Notes, March 2026\n" + TABLE,
        "Notes, final\n\n" + TABLE.replace("text", "comment"),
        "Notes,,\n" + TABLE.replace("text", "comment"),
        TABLE.replace("date", "date,time").replace("-01", "-01,0:00").replace("-02", "-02,"),
        "Visitors' remarks\n\n" + TABLE.replace("author,text,date", "Author, TEXT ,Date") + ",,\n\n",
        "sep=;\nauthor;text;date\nWren;Mind the step, it is loose.;1 March 2026\nTern;Café opens at nine.;2026/03/02\n",
        "date\tauthor\tcomment\n2026-03-01\tWren\tMind the step, it is loose.\n2026-03-02\tTern\tCafé opens at nine.\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(agent, saved, content):
    assert agent.import_paths(saved("clean.csv", TABLE)).episodes == 2
    report = agent.import_paths(saved("other.csv", content))
    assert (report.duplicates, report.episodes, report.problems) == (2, 0, [])


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.json", "[" * 100_000, "nested over 100"),
        ("a.jsonl", json.dumps({"text": "x" * (importer.MAX_EPISODE_CHARACTERS + 1)}), "split it"),
        ("a.md", "x" * 20_000_001, "larger than"),
    ],
    ids=range(3),
)
def test_what_cannot_be_read_is_named(cli, agent, saved, name, content, said):
    result = cli("import", saved(name, content))
    assert (result.exit_code, said in result.stderr, stored(agent)) == (1, True, [])


def test_a_file_past_the_limit_is_refused_unread(cli, agent, saved):
    with (path := saved("huge.jsonl", "")).open("wb") as file:
        file.truncate(finding.MAX_FILE_BYTES + 1)
    assert "Split it" in cli("import", path).stderr
