"""A home on default settings, to which its owner tells private things in every way that there is.

Each way plants a word of its own, so that a failure names the way.
"""

import random
import shutil
from contextlib import closing, contextmanager, suppress

from stand_ins.parrot import SUBJECT, Parrot
from stand_ins.samples import comment, write_lines
from stillhouse import Agent
from stillhouse.backup import repair, restore
from stillhouse.contemplation import contemplating
from stillhouse.errors import Conflict
from stillhouse.heartbeat.commons import PeerMessage, commons_in
from stillhouse.laboratory import talk
from stillhouse.memory import Reader
from stillhouse.opening import open_workspace
from stillhouse.outbox import deciding, responding
from stillhouse.outbox.drafting import Drafting
from stillhouse.outbox.items import Item
from stillhouse.store.home import Home
from stillhouse.store.settings import change_setting

PUBLIC_WORD = "zqnetwork"
"""It comes from a network, and shows that the public readers are given anything at all."""
WAYS_IN = (
    *("note", "mail", "record", "withdrawn", "remember", "ask", "comment", "better", "teach", "instruct", "edit"),
    *("refusal", "rejection", "answer", "thought", "inbox"),
)
STEPS = (
    *("distill", "cycle", "cycle", "converse", "converse", "approve", "approve", "draft", "draft"),
    *("beat", "beat", "think", "dialogue", "back_up", "repair", "lose_database", "restore"),
)


def word_of(way):
    return f"zq{way}"


class PrivateLife:
    def __init__(self, folder, ollama, clock, seed):
        self.folder = folder
        self.ollama = ollama
        self.clock = clock
        self.random = random.Random(seed)
        self.environment = {"OLLAMA_BASE_URL": ollama.url}
        self.home = Home.locate(folder / "home", {})
        self.peer = Home.locate(folder / "peer", {})
        self.public_calls = []
        """The model calls that wrote a draft, or a turn of a dialogue."""
        self.sources = {}
        """By way, what to name to `erase`. A way that found no occasion is missing."""
        self.done = []
        self._backup = None
        Parrot(ollama, seed)
        for home in (self.home, self.peer):
            Agent.init(home.root, environment={})
        with commons_in(folder, create=True) as commons:
            commons.announce("peer", "A peer.")
        change_setting(self.home.settings_file, "heartbeat.society", "..")
        change_setting(self.home.settings_file, "schedule.enabled", False)
        (self.home.root / "goals.md").write_text(f"- Understand the {SUBJECT}.\n")
        engagements = [
            comment(f"On {SUBJECT} {day}.", f"author{day}", f"My {SUBJECT} {PUBLIC_WORD} {day}.", day=day)
            for day in range(1, 7)
        ]
        with self.agent() as agent:
            agent.import_paths(write_lines(folder / "network.jsonl", engagements))

    @contextmanager
    def workspace(self, home=None):
        with closing(open_workspace(home or self.home, self.environment, lambda _: None, self.clock)) as workspace:
            yield workspace

    @contextmanager
    def agent(self):
        with self.workspace() as workspace:
            yield Agent(workspace)

    def live(self, ways=WAYS_IN, steps=20):
        """Plant each word, among so many steps, in an order that the seed gives."""
        plan = [*(f"plant {way}" for way in ways), *self.random.choices(STEPS, k=steps // 2)]
        self.random.shuffle(plan)
        self.run(*plan, *self.random.choices(STEPS, k=steps - steps // 2))

    def run(self, *plan):
        for step in plan:
            self.clock.advance(days=2)
            self.done.append(step)
            action, _, way = step.partition(" ")
            if action == "plant":
                self._plant(way)
            else:
                getattr(self, action)()

    # The steps.

    def distill(self):
        with self.agent() as agent:
            agent.distill()

    def cycle(self):
        with self.agent() as agent:
            agent.cycle()

    def converse(self):
        with self.agent() as agent:
            answer = agent.ask(f"What of the {SUBJECT}?")
            agent.feedback(answer.id, good=self.random.random() < 0.5)

    def approve(self):
        """All that waits, as an owner does who never says that anything is public."""
        with self.agent() as agent:
            for proposal in agent.proposals():
                with suppress(Conflict):
                    agent.approve(proposal.id)
            for draft in agent.outbox(status="waiting"):
                agent.approve_drafts(draft.id, content=f"{draft.text} So it is with {draft.id[-6:]}.")

    def draft(self):
        with self.workspace() as workspace, self._in_public():
            Agent(workspace).resume()
            deciding.begin_period(workspace, 60, self.random.choice(["approve", "guarded", "auto"]))
            name = f"stranger{len(self.done)}"
            mention = Item(id=name, author=name, text=f"Tell me of the {SUBJECT}, says {name}.")
            responding.respond(Drafting(workspace, "forum.example"), mention, [], addressed=True)

    def beat(self):
        with commons_in(self.folder) as commons:
            text = f"What news of the {SUBJECT}, on day {len(self.done)}?"
            commons.post(PeerMessage(id=text, at=self.clock(), sender="peer", recipient="home", text=text))
        with self.agent() as agent:
            agent.heartbeat()

    def think(self, text=f"Consider the {SUBJECT}.", reader=Reader.ASSISTANT):
        with self.workspace() as workspace:
            contemplating.set_running(workspace, reader, True)
            receipt = contemplating.send_thought(workspace, reader, "general", text, 5)
            contemplating.think_next(workspace)
            return receipt.id

    def dialogue(self):
        with self.workspace() as ours, self.workspace(self.peer) as theirs, self._in_public():
            assert not talk(ours, theirs, f"Talk of the {SUBJECT}.", 1, lambda _: None).failure

    def back_up(self):
        with self.agent() as agent:
            self._backup = shutil.copy(agent.backup().path, self.folder / "elsewhere.tar.gz")

    def repair(self):
        """Of a database that is damaged, from a backup if there is one."""
        self.home.database_file.write_bytes(b"damage" + self.home.database_file.read_bytes()[6:])
        assert not repair(self.home, None, self.clock()).problems

    def lose_database(self):
        shutil.rmtree(self.home.backups, ignore_errors=True)
        self.home.database_file.unlink()
        assert not repair(self.home, None, self.clock()).problems

    def restore(self):
        """The state goes back to the last backup, and the Markdown stays as it is."""
        if self._backup:
            shutil.rmtree(self.home.state)
            with self._backup.open("rb") as file:
                assert not restore(self.home, file, "The backup", self.clock()).problems

    @contextmanager
    def _in_public(self):
        before = len(self.ollama.chats)
        yield
        self.public_calls += self.ollama.chats[before:]

    # The ways in.

    def _plant(self, way):
        text = f"The {SUBJECT} is {word_of(way)}."
        if way == "thought":  # By a client that the owner trusts with what is private.
            source = self.think(text, Reader.OWNER)
        else:
            self._make_an_occasion_for(way)
            with self.agent() as agent:
                source = self._tell(agent, way, text)
        if source:
            self.sources[way] = source

    def _make_an_occasion_for(self, way):
        if way == "refusal":
            self.draft()
        elif way == "rejection":
            self.cycle()

    def _tell(self, agent, way, text):
        match way:
            case "note":
                return self._import(agent, "diary.md", text, as_owner=True)
            case "mail":
                return self._import(agent, "letter.eml", f"From: clerk@example.org\nSubject: Yours\n\n{text}\n")
            case "record":
                return self._import(agent, "records.jsonl", f'{{"text": "{text}", "author": "clerk"}}\n')
            case "withdrawn":
                self._import(agent, "shared/page.md", text, named="shared", as_owner=True, public=True)
                return self._import(agent, "shared/page.md", text, as_owner=True, public=False)
            case "remember":
                return agent.remember(text).id
            case "ask":
                return agent.ask(text).id
            case "comment" | "better":
                answer = agent.ask(f"Tell me of the {SUBJECT}.")
                agent.feedback(answer.id, good=False, **{way: text})
                return answer.id
            case "teach":
                agent.add_cases([(f"What is the {SUBJECT}?", text)])
                return agent.cases()[0].id
            case "instruct":
                return agent.instruct(f"Never say {word_of(way)} of the {SUBJECT}.").paths[0]
            case "edit":
                [path] = agent.instruct(f"Keep quiet about the {SUBJECT}.").paths
                (self.home.root / path).write_text(text)
                return path
            case "inbox":
                (self.home.root / "inbox").mkdir(exist_ok=True)
                (self.home.root / "inbox/cutting.md").write_text(text)
                return None
        return self._decide(agent, way, text)

    def _decide(self, agent, way, text):
        if way == "refusal":
            for draft in [it for it in agent.outbox(status="all") if it.status in ("waiting", "released", "blocked")]:
                return agent.reject_drafts(draft.id, reason=text)[0].id
        if way == "rejection":
            for proposal in agent.proposals():
                return agent.reject(proposal.id, text).id
        if way == "answer":
            for request in agent.requests():
                return agent.answer_request(request.id, text).id
        return None

    def _import(self, agent, name, text, named=None, **options):
        file = self.folder / "files" / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        self.clock.advance(minutes=1)
        agent.import_paths(self.folder / "files" / (named or name), **options)
        return agent.imports()[0].id
