"""Stores a small home with something in every part, made on the scripted model.

Run `python -m tests.released.store_home` once for each new database format. A stored home never changes afterwards.
"""

import tarfile
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from stand_ins.api_server import FakeClock
from stand_ins.samples import teachings, theme, write_lines
from stand_ins.scripted_heartbeat import RESEARCH, Will
from stand_ins.scripted_ollama import ScriptedOllama
from stillhouse import Agent
from stillhouse.contemplation import contemplating
from stillhouse.memory import Reader
from stillhouse.opening import open_workspace
from stillhouse.outbox import deciding, responding
from stillhouse.outbox.drafting import Drafting
from stillhouse.outbox.items import Item
from stillhouse.store.home import Home

HOMES = Path(__file__).parent / "homes"


def live(workspace, ollama, clock, scratch):
    agent = Agent(workspace)
    agent.import_paths(write_lines(scratch / "episodes.jsonl", teachings(3)))
    agent.distill()
    for note in theme():
        clock.advance(days=1)
        agent.remember(note)
    agent.approve(agent.grow("insight").proposals[0].id)
    agent.feedback(agent.ask("How do I review gently?").id, good=True)
    agent.ask("And what about pastry?")
    deciding.begin_period(workspace, 60, "approve")
    mention = Item(id="c1", author="tern", text="How do you keep a chisel sharp for a whole season?")
    responding.respond(Drafting(workspace, "forum.example"), mention, [], addressed=True)
    contemplating.set_running(workspace, Reader.ASSISTANT, True)
    contemplating.send_thought(workspace, Reader.ASSISTANT, "general", "Why do labels fall off cables?", 5)
    ollama.replies = [{"notes": "Heat.", "insight": "Warm racks dry out glue.", "title": "Glue", "significance": 9}]
    contemplating.think_next(workspace)
    agent.import_paths(write_lines(scratch / "mistake.jsonl", [{"text": "Sent by mistake.", "author": "heron"}]))
    agent.erase(author="heron", apply=True)
    (workspace.home.root / "goals.md").write_text("# Goals\n\n- Know the workshop.\n")
    ollama.script = Will(wants="Know the workshop", plan=(*RESEARCH, "ask_owner Which chisels do we have?"))
    agent.heartbeat()


def without_owner(member):
    return member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch, closing(ScriptedOllama()) as ollama:
        home, clock = Home.locate(Path(scratch) / "home", {}), FakeClock()
        Agent.init(home.root, environment={})
        with closing(open_workspace(home, {"OLLAMA_BASE_URL": ollama.url}, print, clock)) as workspace:
            live(workspace, ollama, clock, Path(scratch))
            workspace.database.execute("DELETE FROM facts WHERE name = 'vault'")  # It names the scratch folder.
            workspace.database.execute("VACUUM")
            version = workspace.database.version
        with tarfile.open(HOMES / f"format-{version}.tar.xz", "x:xz") as archive:
            archive.add(home.root, "home", filter=without_owner)
