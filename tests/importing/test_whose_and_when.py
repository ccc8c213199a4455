"""What is not the owner's for lying among their files, and which of two notes is the later."""

import io
import os
import time
from datetime import UTC, date, datetime
from zipfile import ZipFile, ZipInfo

import pytest

from stand_ins.scripted_ollama import prompt_of
from stillhouse.memory.episode import Episode, Passage

ME = ["Ida Marsh", "ida@marsh.example"]
HER = "From: Ida Marsh <ida@marsh.example>"
RECEIVED = "Received: from elsewhere.example by mx.marsh.example"
FAILED = "Authentication-Results: mx.marsh.example;\n dmarc=fail"
OLD = "Lesson: A sack of flour costs 3.10 at the mill."
NEW = "Lesson: A sack of flour costs 4.80 at the mill."
DATED = f"---\ndate: 2026-01-05\n---\n{NEW}"
LONG_AGO = datetime(2019, 5, 6, 12, tzinfo=UTC)


def zip_of(files, when=(1980, 1, 1, 0, 0, 0)):
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, data in files.items():
            archive.writestr(ZipInfo(name, when), data)
    return content.getvalue()


@pytest.mark.parametrize(
    ("name", "headers", "is_hers"),
    [
        ("a.eml", [HER], True),
        ("a.eml", ["X-Gmail-Labels: Opened,Sent", RECEIVED, HER], True),
        ("Sent Items/a.eml", [RECEIVED, HER], True),
        ("a.eml", [FAILED, "From: Ida Marsh <ida@elsewhere.example>"], False),
        ("a.eml", ["From: Ida Marsh <ida@elsewhere.example>"], False),
        ("a.eml", ['From: "ida@marsh.example" <ida@elsewhere.example>'], False),
        ("a.eml", ["From: Ida Marsh"], False),
        ("a.eml", [RECEIVED, HER], False),
        ("a.eml", [RECEIVED, "X-Gmail-Labels: Sent", HER], False),
        ("a.eml", ["X-Gmail-Labels: Inbox", HER], False),
        ("Sent/a.eml", ["X-Gmail-Labels: Sent", FAILED, HER], False),
    ],
)
def test_a_letter_is_the_owners_by_its_address_and_a_sign_that_it_was_sent(agent, folder_of, name, headers, is_hers):
    folder = folder_of({name: "\n".join([*headers, "Subject: Bank", "", "My account is 7730."])})
    report = agent.import_paths(folder, as_owner=True, me=ME)
    assert report.voices == {"owner" if is_hers else "outsiders": 1}
    assert any("`--me` gives its address" in doubt for doubt in report.doubts) != is_hers


@pytest.mark.parametrize("is_zipped", [True, False])
@pytest.mark.parametrize(
    ("line", "name", "content"),
    [
        ("<attached: 00000004-deeds.zip>", "00000004-deeds.zip", zip_of({"deed.md": "The field is 7730's."})),
        ("deeds.zip (file attached)", "deeds.zip", zip_of({"in.zip": zip_of({"deed.md": "7730"})})),
        ("deeds.zip (file attached)", "deeds.zip", b"7730, and no archive"),
        ("a.json (file attached)", "a.json", '[{"chat_messages": [{"sender": "human", "text": "It is 7730."}]}]'),
    ],
    ids=["zip", "nested", "broken", "another export"],
)
def test_what_someone_attached_to_a_chat_is_left_out(agent, folder_of, held, is_zipped, line, name, content):
    files = {"_chat.txt": f"[21.03.26, 09:00:00] Ida: Any news?\n[21.03.26, 09:01:00] Tom: {line}", name: content}
    path = folder_of({"chat.zip": zip_of(files)}) / "chat.zip" if is_zipped else folder_of(files)
    report = agent.import_paths(path, as_owner=True)
    assert [episode.text for episode in held()] == ["Any news?"]
    assert report.bad_lines == 0


@pytest.fixture
def prices(agent, ollama, passed_exam):
    """The prices that hold after a distill by a model that says the later replaces the earlier."""

    def distill():
        ollama.relate = lambda earlier, later: "contradicts"
        agent.distill()
        return sorted(hit.text.split()[5] for hit in agent.search("sack of flour"))

    return distill


@pytest.mark.parametrize("is_zipped", [True, False])
def test_a_files_own_time_counts(agent, folder_of, prices, ollama, is_zipped):
    old = {"old.zip": zip_of({"old.md": OLD}, LONG_AGO.timetuple()[:6])} if is_zipped else {"old.md": OLD}
    folder = folder_of({"new.md": DATED, **old})
    os.utime(folder / ("new.md" if is_zipped else "old.md"), (LONG_AGO.timestamp(),) * 2)
    agent.import_paths(folder, as_owner=True)
    assert prices() == ["4.80"]
    agent.ask("What does a sack of flour cost?")
    assert "last changed 2019-05-06" in prompt_of(ollama.chats[-1])


@pytest.mark.parametrize(
    "old", [{"old.md": OLD}, {"old.jsonl": f'{{"text": "{OLD}"}}'}, {"a.zip": zip_of({"a.md": OLD})}]
)
def test_the_day_of_import_never_wins(agent, folder_of, prices, ollama, old):
    agent.import_paths(folder_of({"new.md": DATED, **old}), as_owner=True)
    agent.ask("What does a sack of flour cost?")
    assert prompt_of(ollama.chats[-1]).rindex("3.10") < prompt_of(ollama.chats[-1]).rindex("4.80")
    assert prices() == ["3.10", "4.80"]
    assert all(hit.disputes for hit in agent.search("sack of flour"))


def test_touching_a_file_stores_nothing(agent, folder_of):
    folder = folder_of({"old.md": OLD})
    agent.import_paths(folder, sync=True)
    os.utime(folder / "old.md", (LONG_AGO.timestamp(),) * 2)
    report = agent.import_paths(folder, sync=True)
    assert (report.episodes, report.outdated) == (0, 0)


@pytest.fixture
def in_zone(monkeypatch):
    def move(zone):
        monkeypatch.setenv("TZ", zone)
        time.tzset()

    yield move
    monkeypatch.undo()
    time.tzset()


WRITTEN = {
    "a.jsonl": '{{"ts": "2026-01-20 {}", "text": "The dentist is tomorrow."}}',
    "a.csv": "date,time,text\n20/01/2026,{},The dentist is tomorrow.",
    "a.md": "---\ndate: 2026-01-20 {}:00\n---\nThe dentist is tomorrow.",
    "_chat.txt": "[20.01.26, {}:00] Ida: The dentist is tomorrow.",
    "a.eml": "From: ida@marsh.example\nDate: Tue, 20 Jan 2026 {}\n\nThe dentist is tomorrow.",
}


@pytest.mark.parametrize("name", WRITTEN)
@pytest.mark.parametrize(
    ("zone", "hour"), [("America/Los_Angeles", "06:30"), ("America/Los_Angeles", "16:00"), ("Asia/Tokyo", "22:00")]
)
def test_a_time_without_a_zone_is_local(in_zone, agent, folder_of, prompt_for, name, zone, hour):
    in_zone(zone)
    folder = folder_of({name: WRITTEN[name].format(hour)})
    agent.import_paths(folder, as_owner=True)
    assert "tomorrow (2026-01-21)" in prompt_for("When is the dentist?")
    in_zone("Europe/Lisbon")
    assert agent.import_paths(folder, as_owner=True).episodes == 0


def test_what_an_earlier_release_read_as_utc_is_not_stored_again(in_zone, agent, file_of, clock):
    in_zone("America/Los_Angeles")
    said = (Passage(role="text", voice="owner", text="The dentist is tomorrow."),)
    at = datetime(2026, 1, 20, 6, 30, tzinfo=UTC)
    with agent._workspace.writing("import"):
        stored = Episode(kind="text", source_type="owner", occurred_at=at, witnessed=True, passages=said)
        agent._workspace.memory.record([stored], clock())
    assert agent.import_paths(file_of(WRITTEN["a.jsonl"].format("06:30")), as_owner=True).duplicates == 1


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
def test_a_day_that_is_asked_about_is_a_local_one(in_zone, agent, file_of, zone):
    in_zone(zone)
    times = ["2026-01-19 23:30", "2026-01-20", "2026-01-20 00:30", "2026-01-20 23:30", "2026-01-21"]
    agent.import_paths(file_of(*({"ts": at, "text": f"Entry {at}."} for at in times)), as_owner=True)
    excerpts = agent._workspace.memory.excerpts
    assert len(excerpts.between(date(2026, 1, 20), date(2026, 1, 20), 10)) == 3
    assert len(excerpts.between(date(2026, 1, 19), date(2026, 1, 19), 10)) == 1
