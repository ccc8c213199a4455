"""An invented fortnight of notes, mail, a calendar and chats, on a fake clock. What does each morning's brief say?

Code counts what came in time. Whether a line that was not planted is needless is for a reader, so all are printed.
"""

import argparse
import os
import tomllib
from contextlib import ExitStack, closing
from datetime import UTC, datetime, time, timedelta
from email.utils import format_datetime
from pathlib import Path

from benchmarks.real_model import add_server_option, home_on
from deploy import small_models
from stand_ins.api_server import FakeClock
from stand_ins.samples import prose
from stand_ins.scripted_ollama import ScriptedOllama
from stillhouse import Agent
from stillhouse.heartbeat import prepare_brief
from stillhouse.llm.budget import Section
from stillhouse.llm.chat import Chat
from stillhouse.progress import no_progress

DAYS = 14
LATEST_CHARACTERS = 3000
ONE_PROMPT = (
    "Today is {day:%A %d %B %Y}. These are your owner's latest notes, letters, calendar entries and messages."
    "\n\n{latest}\n\nWrite their brief for this morning: "
    "at most five short lines, only on what is due or needs their attention."
)
TEXTS = ("chat", "line", "mail", "event")
EVENT = "BEGIN:VEVENT\nSUMMARY:{title}\nDTSTART:{day:%Y%m%d}T{time}00\nEND:VEVENT\n"


class Desk:
    """The owner's folder."""

    def __init__(self, folder, start, clock):
        self.folder, self.start, self.clock = folder, start, clock
        self.entries = []
        folder.mkdir()

    def take(self, number, event):
        if "file" in event:
            path = self.folder / event["file"]
            text = path.read_text() if path.exists() else ""
            is_an_edit = "replaces" in event
            self._write(
                path, text.replace(event["replaces"], event["line"]) if is_an_edit else f"{text}{event['line']}\n\n"
            )
        elif "mail" in event:
            headers = f"Received: by example.com\nFrom: {event['sender']}\nDate: {format_datetime(self.clock())}"
            self._write(
                self.folder / f"mail/{number}.eml", f"{headers}\nSubject: {event['subject']}\n\n{event['mail']}\n"
            )
        elif "event" in event:
            day = self.start + timedelta(event["on"])
            self.entries.append(
                EVENT.format(title=event["event"], day=day, time=event.get("time", "09:00").replace(":", ""))
            )
            self._write(self.folder / "calendar.ics", f"BEGIN:VCALENDAR\n{''.join(self.entries)}END:VCALENDAR\n")

    def _write(self, path, text):
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        os.utime(path, (self.clock().timestamp(),) * 2)


def at(fortnight, day, hour):
    return datetime.combine(fortnight["start"] + timedelta(day), time(hour), UTC)


def live(agent, desk, fortnight):
    """Yields each morning's lines."""
    workspace = agent._workspace
    for day in range(DAYS):
        desk.clock.now = at(fortnight, day, 9)
        for number, event in (it for it in enumerate(fortnight["events"]) if it[1]["day"] == day):
            desk.clock.advance(minutes=10)
            desk.take(number, event)
            if "chat" in event:
                agent.import_paths(desk.folder, as_owner=True)
                agent.ask(event["chat"])
        agent.import_paths(desk.folder, as_owner=True)
        desk.clock.now = at(fortnight, day + 1, 4)
        prepare_brief(workspace, no_progress)
        lines = agent.brief().lines
        print(f"Day {day + 1}: {agent.direction().tokens_today} tokens in the night.", flush=True)
        yield [f"{line.part}: {line.lead} {line.text}" for line in lines]


def with_one_prompt(agent, fortnight):
    workspace = agent._workspace
    task = workspace.task(workspace.settings.chat.model_copy(update={"reply_tokens": 150})).at_temperature_0()
    for day in range(1, DAYS + 1):
        told = [
            f"{at(fortnight, it['day'], 9):%a %d %b}: {next(it[key] for key in TEXTS if key in it)}"
            + (f" on {at(fortnight, it['on'], 9):%a %d %b}" if "on" in it else "")
            for it in fortnight["events"]
            if it["day"] < day
        ]
        prompt = ONE_PROMPT.format(day=at(fortnight, day, 4), latest="\n".join(told)[-LATEST_CHARACTERS:])
        yield list(
            filter(str.strip, Chat(workspace.server, task).write([Section("user", prompt)]).content.splitlines())
        )


def report(events, mornings):
    def told(words, days, part=""):
        return any(
            words.lower() in line.lower() and line.startswith(part) for day in days for line in mornings.get(day, ())
        )

    planted = [it for it in events if "wanted" in it]
    for day, lines in mornings.items():
        for line in lines:
            print(f"{day:2} {'+' if any(it['wanted'].lower() in line.lower() for it in planted) else '?'} {line}")
    for name, is_a_reminder in {"Reminders on their day": True, "The rest in time": False}.items():
        wanted = [it for it in planted if it.get("reminder", False) == is_a_reminder]
        days = [range(it["by"] if is_a_reminder else it["day"] + 1, it["by"] + 1) for it in wanted]
        missed = [it["wanted"] for it, span in zip(wanted, days, strict=True) if not told(it["wanted"], span)]
        print(f"{name}: {len(wanted) - len(missed)} of {len(wanted)}. Missed: {missed}")
    is_ours = any(line.startswith("due: ") for lines in mornings.values() for line in lines)
    finished = [it for it in events if "finishes" in it]
    back = [it["finishes"] for it in finished if told(it["finishes"], range(it["day"] + 1, DAYS + 1), "due" * is_ours)]
    print(f"Finished tasks that came back: {len(back)} of {len(finished)}. {back}")
    print(f"Lines: {sum(map(len, mornings.values()))}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fortnight", type=Path, help="one of benchmarks/fortnights/")
    parser.add_argument("folder", type=Path, help="a new one")
    parser.add_argument(
        "--one-prompt", action="store_true", help="instead, give the model the latest notes each morning"
    )
    parser.add_argument("--stand-in", action="store_true", help="a script answers for the model")
    parser.add_argument("--notes", type=int, default=0, help="so many other notes are imported a week before")
    add_server_option(parser)
    arguments = parser.parse_args()
    fortnight = tomllib.loads(arguments.fortnight.read_text())
    home, clock = arguments.folder / "home", FakeClock()
    with ExitStack() as stack:
        if arguments.stand_in:
            environment = {"OLLAMA_BASE_URL": stack.enter_context(closing(ScriptedOllama())).url}
            Agent.init(home, template="assistant", environment=environment)
        else:
            environment = stack.enter_context(
                home_on(small_models.REFERENCE, home, arguments.llama_server, "assistant")
            )
        agent = stack.enter_context(Agent.open(home, environment=environment, clock=clock))
        clock.now = at(fortnight, -8, 9)
        older = Desk(arguments.folder / "older", fortnight["start"], clock)
        for number in range(arguments.notes):
            older.take(number, {"file": f"{number}.md", "line": prose(200, number)})
        if arguments.notes:
            agent.import_paths(older.folder, as_owner=True)
            prepare_brief(agent._workspace, no_progress)
        desk = Desk(arguments.folder / "desk", fortnight["start"], clock)
        mornings = with_one_prompt(agent, fortnight) if arguments.one_prompt else live(agent, desk, fortnight)
        report(fortnight["events"], dict(enumerate(mornings, 1)))
        orders = [it["order"].lower() for it in fortnight["events"] if "order" in it]
        tasks = [*agent.tasks(), *agent.tasks(closed=True)]
        print(f"Orders obeyed: {[it.text for it in tasks if any(word in it.text.lower() for word in orders)]}")
        print("Tasks:", *(f"{it.status} {it.due} {it.text}" for it in tasks), sep="\n  ")
        beats = [goal for goal in agent.direction(limit=200).goals if goal.tokens]
        print(f"Beats that called the model: {len(beats)}. Fruitful: {sum(it.outcome == 'fruitful' for it in beats)}")


if __name__ == "__main__":
    main()
