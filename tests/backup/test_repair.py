"""The owner's decisions outlive the database, and `repair` is the one way back."""

import random
import tarfile

import pytest

from stand_ins.passed_exam import pass_exam
from stand_ins.samples import TOPICS, teaching, teachings, theme
from stand_ins.scripted_ollama import skill_reply
from stillhouse import Agent
from stillhouse.backup import repair
from stillhouse.chat import Actions
from stillhouse.errors import Cancelled, Conflict, DamagedState, HomeBusy
from stillhouse.hosting.runner import Runner
from stillhouse.outbox import deciding, responding
from stillhouse.outbox.drafting import Drafting
from stillhouse.outbox.items import Item
from stillhouse.persona.files import text_node
from tests.released.store_home import HOMES


def remove(path):
    path.unlink()


def empty(path):
    path.write_bytes(b"")


def truncate(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


def overwrite_pages(path):
    content = path.read_bytes()
    third = len(content) // 3
    path.write_bytes(content[:third] + b"\xa5" * third + content[2 * third :])


def overwrite_header(path):
    path.write_bytes(b"not a database, this" + path.read_bytes()[20:])


HARMS = (remove, empty, truncate, overwrite_pages, overwrite_header)


@pytest.fixture
def mend(host, clock):
    return lambda named=None: clock.advance(seconds=1) or repair(host.home, named, clock())


@pytest.fixture
def database(home):
    return home / "state/stillhouse.db"


def log_of(home):
    [path] = home.glob("state/episodes/*.jsonl")
    return path


def all_in(home):
    return b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())


class Owner:
    """Does random things, and remembers what it has decided about."""

    def __init__(self, agent, ollama, clock, file_of, seed):
        self.agent, self.ollama, self.clock, self.file_of = agent, ollama, clock, file_of
        self.random = random.Random(seed)
        self.authors, self.patterns, self.proposals, self.answers = [], set(), [], []
        self.subjects = ["beginner code review comments", "sourdough starter feeding times"]

    def act(self):
        self.clock.advance(hours=1)
        acts = [self.learn, self.learn, self.decide, self.decide, self.revoke, self.judge, self.rate, self.pause]
        self.random.choice([*acts, self.agent.backup] if self.random.random() < 0.7 else acts)()

    def learn(self):
        self.authors.append(f"author{len(self.authors)}")
        self.agent.import_paths(self.file_of(teaching(TOPICS[len(self.authors) % len(TOPICS)], self.authors[-1])))
        if self.random.random() < 0.8:
            self.agent.distill()

    def decide(self):
        patterns = self.agent._workspace.memory.patterns
        for number in self.random.choices(patterns.not_in_states("erased") or [None]):
            if number:
                self.patterns.add(patterns.id_of(number))
                self.random.choice([self.agent.vouch, self.agent.retract, self.agent.reinstate])(patterns.id_of(number))

    def revoke(self):
        for author in self.random.sample(self.authors, min(len(self.authors), 1)):
            self.agent.revoke(author, undo=author in self.agent.status().revoked_authors, apply=True)

    def judge(self):
        if not self.subjects:
            return
        for note in theme(self.subjects.pop()):
            self.clock.advance(days=1)
            self.agent.remember(note)
        self.ollama.replies = [skill_reply(["review-gently", "feed-the-starter"][len(self.subjects)])]
        for proposal in self.agent.grow("insight").proposals:
            self.proposals.append(proposal.id)
            if self.random.random() < 0.4:
                self.agent.reject(proposal.id, "Too vague.")
            else:
                revision = self.agent.approve(proposal.id)
                if self.random.random() < 0.4:
                    self.agent.rollback(revision.id)
        self.ollama.replies = []

    def rate(self):
        if not self.answers or self.random.random() < 0.5:
            self.answers.append(self.agent.ask(f"What of {self.random.random()}?").id)
        self.agent.feedback(self.answers[-1], good=self.random.random() < 0.5, comment="Noted.")

    def pause(self):
        self.random.choice([self.agent.pause, self.agent.resume])()

    def held_by(self, agent):
        memory, status = agent._workspace.memory, agent.status()
        decided = {name: memory.patterns.number_of(name) for name in self.patterns}
        return {
            "episodes": [logged.id for logged in memory.episodes.all()],
            "counted": status.episodes,
            "revoked": (status.revoked_authors, status.ignored),
            "paused": status.activity.paused,
            "decisions": {name: [it.action for it in memory.grounds.all_on(n)] for name, n in decided.items()},
            "states": {name: agent.why(name).pattern.state for name in decided},
            "proposals": [(agent.proposal(name).status, agent.proposal(name).note) for name in self.proposals],
            "revisions": [(revision.id, revision.action) for revision in agent.history()],
            "ratings": [Actions(memory.database).outcomes_of(answer, "owner") for answer in self.answers],
        }


@pytest.mark.parametrize("seed", range(10))
def test_after_any_life_and_any_damage_every_episode_and_decision_is_there(
    seed, agent, open_agent, ollama, clock, file_of, database, mend
):
    owner = Owner(agent, ollama, clock, file_of, seed)
    for _ in range(16):
        owner.act()
    before = owner.held_by(agent)
    agent.close()
    HARMS[seed % len(HARMS)](database)
    report = mend()
    assert (bool(report.database_problem), report.problems, report.records_lost) == (True, [], [])
    mended = open_agent()
    assert owner.held_by(mended) == before
    mended.distill()
    assert (mended.status().undistilled, mended.verify().problems) == (0, [])


def test_all_that_the_log_brought_back_can_be_shown(agent, open_agent, learn, proposal, database, mend, visiting):
    learn(*teachings(2))
    agent.vouch(agent.search(TOPICS[0])[0].id)
    agent.approve(proposal.id)
    answer = agent.ask(TOPICS[1])
    agent.feedback(answer.id, good=True)
    agent.close()
    remove(database)
    mend()
    mended = open_agent()
    assert (len(mended.why("review-gently").episodes), mended.why(answer.id).subject) == (3, answer.id)
    with visiting() as visitor:
        assert len(list(visitor.crawl())) > 10


def test_a_lost_database_stops_everything_and_after_repair_a_revocation_holds(agent, learn, database, cli, home):
    learn(*teachings(3))
    agent.revoke("author1", apply=True)
    agent.close()
    remove(database)
    for command in ("distill", "verify", "doctor", "backup", "init", "status"):
        result = cli(command)
        assert (result.exit_code, "stillhouse repair" in result.output, database.exists()) == (1, True, False)
    assert "will read 2 episode(s)" in cli("repair").stdout
    assert cli("distill", "--json").json["patterns_added"] == 2
    assert cli("status", "--json").json["revoked_authors"] == ["author1"]
    assert cli("repair").stdout == "Nothing was damaged.\n"


def test_it_takes_the_newest_good_backup_and_all_since(agent, open_agent, learn, file_of, database, clock, mend, home):
    learn(*teachings(2))
    good = agent.backup().path
    clock.advance(hours=1)
    truncate(home / agent.backup().path)
    agent.import_paths(file_of(*teachings(5)))
    agent.close()
    overwrite_pages(database)
    damaged = database.read_bytes()
    report = mend()
    assert (report.backup, len(report.passed_over), report.records_from_log) == (good, 1, 7)
    assert (report.episodes, report.patterns, report.undistilled) == (5, 2, 3)
    assert (home / report.kept_aside / "stillhouse.db").read_bytes() == damaged
    assert open_agent().verify().ok


def test_a_named_backup_of_another_home_changes_nothing(agent, database, tmp_path, cli):
    with Agent.open(Agent.init(tmp_path / "other")) as other:
        foreign = other.backup().path
    agent.close()
    remove(database)
    assert "not a backup of this home" in cli("repair", "--from", foreign).stderr
    assert not database.exists()


def test_the_owner_is_asked_before_anything_is_given_up(agent, learn, database, host, clock):
    learn(*teachings(1))
    agent.close()
    overwrite_header(database)
    damaged = database.read_bytes()
    asked = []
    with pytest.raises(Cancelled, match="--from"):
        repair(host.home, None, clock(), asked.append)
    assert "distilled again" in asked[0]
    assert database.read_bytes() == damaged


def test_a_retracted_lesson_is_not_distilled_again(agent, open_agent, learn, database, mend):
    learn(*teachings(2))
    agent.retract(agent.search(TOPICS[0])[0].id)
    agent.close()
    remove(database)
    mend()
    mended = open_agent()
    assert mended.distill().patterns_added == 1
    assert [hit.text for hit in mended.search(TOPICS[0])] == [TOPICS[1]]


def test_a_reinstated_note_is_not_closed_again(agent, open_agent, notes, ollama, database, mend, passed_exam):
    ollama.relate = lambda earlier, later: "contradicts"
    first, _ = notes("The bins are collected on Monday morning.", "The bins are collected on Friday morning.")
    assert agent.why(first.id).pattern.state == "closed"
    agent.reinstate(first.id)
    agent.close()
    remove(database)
    mend()
    mended = open_agent()
    pass_exam(mended)
    mended.distill()
    assert mended.why(first.id).pattern.state == "live"


def test_an_approved_draft_is_never_sent_twice(agent, open_agent, voice, database, mend):
    workspace = agent._workspace
    deciding.begin_period(workspace, 60, "approve")
    for number, text in enumerate(["How do you keep a chisel sharp?", "Which oil suits an oak table top?"]):
        mention = Item(id=f"c{number}", author=f"tern{number}", text=text)
        responding.respond(Drafting(workspace, "forum.example"), mention, [], addressed=True)
    approved, rejected = (draft.id for draft in agent.outbox())
    agent.approve_drafts(approved)
    agent.reject_drafts(rejected, reason="Too curt.")
    agent.close()
    remove(database)
    assert mend().paused
    mended = open_agent()
    assert [mended.draft(name).status for name in (approved, rejected)] == ["unknown", "rejected"]


def test_a_fork_stays_a_laboratory_and_has_none_of_the_originals_history(agent, proposal, cli, tmp_path):
    agent.approve(proposal.id)
    agent.pause()
    lab = tmp_path / "lab"
    assert cli("fork", lab).exit_code == 0
    remove(lab / "state/stillhouse.db")
    assert cli("repair", "--home", lab).exit_code == 0
    with Agent.open(lab) as fork:
        status = fork.status()
        assert (status.deployment.laboratory, status.activity.paused, fork.proposals(status="all")) == (True, None, [])


def test_the_decisions_of_an_older_release_are_carried_into_the_log(home, ollama, cli, tmp_path):
    with tarfile.open(HOMES / "format-4.tar.xz") as archive:
        archive.extractall(tmp_path / "old", filter="data")
    old = tmp_path / "old/home"

    def decisions():
        with Agent.open(old) as agent:
            ratings = [outcome for outcome in Actions(agent._workspace.database).outcomes() if outcome.judge == "owner"]
            return [proposal.id for proposal in agent.proposals(status="approved")], len(agent.history()), ratings

    assert cli("backup", tmp_path / "old.tar.gz", "--home", old).exit_code == 0
    before = decisions()
    assert all(before)
    for source in ([], ["--from", tmp_path / "old.tar.gz"]):
        remove(old / "state/stillhouse.db")
        assert cli("repair", *source, "--home", old).exit_code == 0
        assert decisions() == before


SECOND_EPISODE = 5
"""Its line in the log, which begins with two records of the import."""


def drop(lines):
    del lines[SECOND_EPISODE]


def garble(lines):
    lines[SECOND_EPISODE] = lines[SECOND_EPISODE][:40] + b"\0\0" + lines[SECOND_EPISODE][45:]


def edit(lines):
    lines[SECOND_EPISODE] = lines[SECOND_EPISODE].replace(b"author1", b"author9")


def cut_the_end(lines):
    del lines[-1]


def harm_log(home, harm):
    lines = log_of(home).read_bytes().splitlines(keepends=True)
    harm(lines)
    log_of(home).write_bytes(b"".join(lines))


@pytest.mark.parametrize("harm", [drop, garble, edit, cut_the_end])
def test_a_record_comes_back_from_a_backup(harm, agent, learn, home, mend, open_agent):
    learn(*teachings(3))
    agent.backup()
    agent.close()
    whole = log_of(home).read_bytes()
    harm_log(home, harm)
    report = mend()
    assert (len(report.records_from_backups), report.records_lost, report.problems) == (1, [], [])
    assert (log_of(home).read_bytes(), open_agent().status().patterns) == (whole, 3)


@pytest.mark.parametrize("harm", [drop, garble, cut_the_end])
def test_a_record_that_no_backup_has_is_a_gap_and_can_be_imported_again(
    harm, agent, learn, file_of, home, mend, open_agent
):
    learn(*teachings(3))
    agent.close()
    harm_log(home, harm)
    report = mend()
    assert (len(report.records_lost), report.episodes, report.problems, mend().records_lost) == (1, 2, [], [])
    mended = open_agent()
    mended.import_paths(file_of(*teachings(3)))
    assert (mended.status().episodes, mended.verify().problems) == (3, [])
    harm_log(home, lambda lines: lines.pop(0))
    assert not mended.verify().ok


def test_what_was_erased_does_not_come_back_from_a_backup(agent, learn, home, database, mend):
    learn(*teachings(3))
    agent.vouch(agent.search(TOPICS[1])[0].id)
    agent.backup()
    agent.erase(author="author1", apply=True)
    agent.close()
    assert TOPICS[1].encode() not in all_in(home)
    harm_log(home, drop)
    remove(database)
    report = mend()
    assert (report.records_from_backups, report.patterns, report.problems) == ([SECOND_EPISODE + 1], 2, [])
    assert TOPICS[1].encode() not in all_in(home)


def test_erase_refuses_a_damaged_line_and_works_after_a_repair(agent, open_agent, learn, home, mend):
    learn(*teachings(3))
    harm_log(home, garble)
    with pytest.raises(DamagedState, match=r"Nothing was erased.*stillhouse repair"):
        agent.erase(author="author1", apply=True)
    agent.close()
    aside = mend().kept_aside
    erasure = open_agent().erase(author="author1", apply=True)
    assert (TOPICS[1].encode() in all_in(home), erasure.backups) == (False, [aside.rpartition("/")[2]])


def test_a_backup_that_would_not_restore_is_not_made(agent, learn, database, home, cli):
    learn(*teachings(3))
    agent.close()
    overwrite_pages(database)
    result = cli("backup")
    assert (result.exit_code, "stillhouse repair" in result.stderr, list(home.glob("backups/*.gz"))) == (1, True, [])


def test_a_week_without_a_database_pushes_no_backup_out(agent, host, clock, database, home):
    for _ in range(2):
        Runner(host)._back_up()
        clock.advance(days=1)
    [good] = home.glob("backups/*.gz")
    agent.close()
    remove(database)
    for _ in range(8):
        clock.advance(days=1)
        with pytest.raises(DamagedState, match="stillhouse repair"):
            Runner(host)._back_up()
    assert list(home.glob("backups/*.gz")) == [good]


def test_a_served_home_and_a_newer_format_are_left_alone(agent, serve, mend, database):
    with serve(), pytest.raises(HomeBusy, match="serve"):
        mend()
    agent._workspace.database.execute("PRAGMA user_version = 99")
    with pytest.raises(DamagedState, match="Upgrade Stillhouse"):
        mend()


def test_an_approval_that_reached_only_the_log_is_finished(agent, open_agent, proposal, monkeypatch, home):
    memory = agent._workspace.memory
    with monkeypatch.context() as patch, pytest.raises(Conflict):
        patch.setattr(memory, "_index", lambda *_, **__: (_ for _ in ()).throw(Conflict("A crash.")))
        agent.approve(proposal.id)
    assert b'"kind":"proposal"' in max(home.glob("state/episodes/*.jsonl")).read_bytes()
    assert open_agent().proposal(proposal.id).status == "approved"
    assert (home / "skills/review-gently/SKILL.md").exists()


def test_an_import_that_was_made_private_after_the_backup_stays_private(cli, home, database, file_of):
    path = file_of(*teachings(1))
    for command in (["init"], ["import", path, "--public"], ["backup"], ["import", path, "--private"]):
        assert cli(*command).exit_code == 0
    remove(database)
    assert cli("repair", "--yes").exit_code == 0
    assert [it["is_public"] for it in cli("imports", "--json").json] == [False]


def test_imports_and_their_marks_outlive_the_database(agent, open_agent, file_of, database, mend):
    agent.import_paths(file_of(teaching(TOPICS[0], "wren")), public=True)
    agent.backup()
    agent.import_paths(file_of(teaching(TOPICS[1], "tern")), public=False)
    before = agent.imports()
    agent.close()
    remove(database)
    mend()
    assert open_agent().imports() == before


def test_a_private_rule_whose_records_are_lost_stays_private(agent, open_agent, home, database, mend):
    agent.remember("Oil the hinges in spring.")
    [path] = agent.instruct("Never mention the diagnosis.").paths
    agent.remember("Oil the gate in autumn.")
    agent.close()
    lines = log_of(home).read_text().splitlines(keepends=True)
    log_of(home).write_text("".join(line for line in lines if "diagnosis" not in line and "text:" not in line))
    remove(database)
    mend()
    mended = open_agent()
    mended.history()
    assert not mended._workspace.memory.audiences.is_public(text_node((home / path).read_text()))
