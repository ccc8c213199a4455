"""The routes that only call a method of `Agent`. One entry gives the server its route, and the command its client.

Routes with logic of their own are in `routes/`. The command imports this module, so it must not import FastAPI.
"""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field, Strict

from stillhouse.agent import MAX_DAYS, MAX_HITS, Agent
from stillhouse.heartbeat import SHOWN
from stillhouse.importing import MAX_CASES
from stillhouse.memory import TaskStatus
from stillhouse.outbox import OutboxFilter
from stillhouse.persona import MAX_WINDOW_MINUTES
from stillhouse.review import StatusFilter
from stillhouse.store import Record
from stillhouse_api.binding import MAX_PAGE, READERS, Body, Endpoint


class Approval(Body):
    content: str | None = Field(None, description="Your own version of the text, to be written instead.")


class ProposalApproval(Approval):
    public: bool | None = Field(None, description="Who may see what it writes. By default, as what it came from.")


class NewAudience(Body):
    name: str = Field(min_length=1, description="A rule, a skill, a pattern, an import or an approved proposal.")
    public: bool


class NewCharacter(Body):
    files: dict[str, str] = Field(min_length=1, description="Such as `identity.md` and `rules/be-brief.md`.")


class Rejection(Body):
    reason: str = Field(min_length=1)


class InFolder(Record):
    folder: str = ""


class Raw(Record):
    raw: bool = False


class Since(Raw):
    since: str | None = None


class Question(Body):
    text: str = Field(min_length=1)
    conversation: str | None = None
    show_prompt: bool = False
    raw: bool = Field(False, description="Whether a source that is an outsider's comes with its words.")
    within: str | None = Field(None, description="A file or folder, as `/files` names it, to answer from alone.")
    read_all: bool = Field(False, description="Whether to read every note in scope, however long that takes.")
    marks: bool = Field(False, description="Whether streamed words have the marks of their sources among them.")


class Feedback(Body):
    good: bool
    comment: str = ""
    better: str = Field("", description="The answer that you wanted.")


class Teaching(Body):
    pairs: list[Annotated[tuple[str, str], Strict(False)]] = Field(
        max_length=MAX_CASES, description="Each is a question and its answer."
    )


class WantedAnswer(Body):
    answer: str = Field(min_length=1)


class Pick(Body):
    number: int = Field(description="Of the situation, from 1.")
    choice: Literal["a", "b", "neither"]


class ReplayOrder(Body):
    live: bool = False


class Note(Body):
    text: str = Field(min_length=1)
    public: bool | None = Field(None, description="Whether public texts may draw on it. By default they may not.")


class RevocationOrder(Body):
    author: str
    undo: bool = False
    apply: bool = Field(False, description="Without it, this is only a preview.")


class Several(Body):
    draft_ids: list[str] = Field(alias="ids", min_length=1, max_length=MAX_PAGE)


class SeveralApproved(Several, Approval):
    pass


class SeveralRejected(Several, Rejection):
    pass


class ReportOrder(Body):
    day: date | None = Field(None, strict=False)
    weekly: bool = False


class RequestAnswer(Body):
    text: str = Field("", description="The agent reads it at a later beat.")
    approve: bool = Field(False, description="For a permission or a setting. Without it, such a request is declined.")


class WindowOrder(Body):
    minutes: int = Field(ge=0, le=MAX_WINDOW_MINUTES, description="0 closes it.")


class Erasing(Body):
    episode_ids: list[str] = Field([], alias="episodes")
    author: str | None = None
    apply: bool = False


class ProposalsQuery(Record):
    status: StatusFilter = "pending"


class DistillQuery(Record):
    days: int | None = Field(None, ge=1, le=MAX_DAYS)


class SearchQuery(Record):
    query: str = Field(alias="q")
    limit: int = Field(10, ge=1, le=MAX_HITS)
    view: str | None = None
    entity: str | None = None
    as_of: str | None = None
    known_by: str | None = None
    archived: bool = False


class SearchOrder(SearchQuery, Body):
    pass


class OutboxQuery(Record):
    status: OutboxFilter = "open"


class DirectionQuery(Record):
    limit: int = Field(SHOWN, ge=1, le=MAX_PAGE)


class ClosedQuery(Record):
    closed: bool = False


class BriefOrder(Body):
    day: date | None = Field(None, strict=False)


class LineRating(Body):
    useful: bool


class NewStatus(Body):
    status: TaskStatus


# By the tag that they have in the OpenAPI document.
ENDPOINTS = {
    "gate": [
        Endpoint(
            "GET",
            "/proposals",
            Agent.proposals,
            "The pending ones, or those with another status, or `all`.",
            scopes=READERS,
            query=ProposalsQuery,
            is_paged=True,
        ),
        Endpoint("GET", "/proposals/{id}", Agent.proposal, "One proposal, with its diff and evidence."),
        Endpoint(
            "POST",
            "/proposals/{id}/trial",
            Agent.trial,
            "Answers some cases, or a few recent situations, without the proposal and with it. It waits for the model.",
            lane="chat",
        ),
        Endpoint("POST", "/proposals/{id}/picks", Agent.pick, "Says which of two answers is better.", body=Pick),
        Endpoint(
            "POST",
            "/proposals/{id}/approve",
            Agent.approve,
            "Applies it or, with `content`, your own version of its text.",
            body=ProposalApproval,
            is_body_optional=True,
        ),
        Endpoint(
            "POST",
            "/proposals/{id}/reject",
            Agent.reject,
            "The model is shown the reason when it next drafts something like it.",
            body=Rejection,
        ),
        Endpoint(
            "GET", "/history", Agent.history, "The character's revisions, newest first.", scopes=READERS, is_paged=True
        ),
        Endpoint("GET", "/history/{id}", Agent.revision, "One revision, with its diff.", scopes=READERS),
        Endpoint(
            "POST", "/history/{id}/rollback", Agent.rollback, "Puts a revision's files back as they were before it."
        ),
        Endpoint(
            "GET",
            "/persona",
            Agent.persona,
            "The character, each skill's outcomes and each rule's compliance.",
            scopes=READERS,
        ),
        Endpoint(
            "PUT",
            "/persona",
            Agent.replace_character,
            "Replaces the identity and what a template supplied, as one revision.",
            body=NewCharacter,
        ),
        Endpoint(
            "POST",
            "/ask",
            Agent.ask,
            "Answers you. `conversation` goes on from an earlier answer.",
            lane="chat",
            body=Question,
        ),
        Endpoint(
            "POST",
            "/answers/{id}/feedback",
            Agent.feedback,
            "Rates an answer, which counts for the skills that shaped it and becomes a case.",
            body=Feedback,
        ),
        Endpoint("PUT", "/audience", Agent.set_audience, "Makes something public, or private.", body=NewAudience),
        Endpoint("GET", "/cases", Agent.cases, "The cases that hold, newest first.", is_paged=True),
        Endpoint("POST", "/cases", Agent.add_cases, "Adds questions with the answers that you want.", body=Teaching),
        Endpoint("POST", "/cases/{id}/answer", Agent.change_case, "Gives a case another answer.", body=WantedAnswer),
        Endpoint("POST", "/cases/{id}/drop", Agent.drop_case, "Takes a case out of use."),
        Endpoint("POST", "/instructions", Agent.instruct, "Makes a rule of your own words.", body=Note, status=201),
    ],
    "runs": [
        Endpoint(
            "POST",
            "/runs/{id}/replay",
            Agent.replay,
            "Runs it again from its journal or, if `live`, on today's model.",
            lane="chat",
            body=ReplayOrder,
            is_body_optional=True,
        ),
        Endpoint(
            "GET",
            "/distill-plan",
            Agent.plan_distill,
            "What a distill would read. It calls no model.",
            scopes=READERS,
            query=DistillQuery,
            operation_id="distill_plan",
        ),
        Endpoint("GET", "/status", Agent.status, "What the home holds, and the lifetime counts.", scopes=READERS),
        Endpoint("GET", "/verify", Agent.verify, "Checks the episode log and the audit log.", lane="checks"),
    ],
    "memory": [
        Endpoint(
            "POST",
            "/notes",
            Agent.remember,
            "Stores your note as a pattern, word for word.",
            lane="embedder",
            body=Note,
            status=201,
        ),
        Endpoint(
            "POST",
            "/search",
            Agent.search,
            "The same as the GET, for a query that is too long for an address.",
            scopes=READERS,
            lane="embedder",
            body=SearchOrder,
            operation_id="search_by_post",
        ),
        Endpoint(
            "GET",
            "/search",
            Agent.search,
            "Finds patterns by meaning and by keyword.",
            scopes=READERS,
            lane="embedder",
            query=SearchQuery,
        ),
        Endpoint(
            "GET", "/views", Agent.views, "Each view's pass rate and spread of scores.", scopes=READERS, lane="embedder"
        ),
        Endpoint(
            "POST", "/noise/{id}/admit", Agent.admit, "Lets an episode past the noise gate, for good.", status=204
        ),
        Endpoint(
            "POST",
            "/revocations",
            Agent.revoke,
            "Withdraws what came from an author. Without `apply` it is only a preview.",
            body=RevocationOrder,
        ),
    ],
    "outbox": [
        Endpoint(
            "GET",
            "/outbox",
            Agent.outbox,
            "The drafts that have yet to go out, or those with a status, or `all`.",
            query=OutboxQuery,
            is_paged=True,
        ),
        Endpoint("GET", "/outbox/{id}", Agent.draft, "One draft, with the outside text that it answers."),
        Endpoint(
            "POST", "/outbox-approvals", Agent.approve_drafts, "Releases all of them, or none.", body=SeveralApproved
        ),
        Endpoint(
            "POST", "/outbox-rejections", Agent.reject_drafts, "Rejects all of them, or none.", body=SeveralRejected
        ),
        Endpoint("POST", "/pause", Agent.pause, "Stops all outward action."),
        Endpoint("POST", "/resume", Agent.resume, "Lets outward action go on."),
        Endpoint(
            "POST",
            "/reports",
            Agent.report,
            "Writes the report of a day, or of the week that ends with it.",
            body=ReportOrder,
            is_body_optional=True,
            operation_id="write_report",
        ),
    ],
    "direction": [
        Endpoint(
            "POST",
            "/brief",
            Agent.brief,
            "What is due and what is new. Today's then counts as read.",
            body=BriefOrder,
            is_body_optional=True,
        ),
        Endpoint(
            "POST",
            "/brief/{id}/rating",
            Agent.rate_line,
            "Marks a line useful or needless.",
            body=LineRating,
            status=204,
        ),
        Endpoint("GET", "/tasks", Agent.tasks, "The open ones, the most pressing first.", query=ClosedQuery),
        Endpoint("POST", "/tasks/{id}/status", Agent.change_task, "Marks one done, dropped or open.", body=NewStatus),
        Endpoint(
            "GET",
            "/direction",
            Agent.direction,
            "Goals with their telemetry, stressors, standing, intents, the notebook and recipes.",
            query=DirectionQuery,
        ),
        Endpoint(
            "GET", "/requests", Agent.requests, "What the agent has asked of you, and notices.", query=ClosedQuery
        ),
        Endpoint(
            "POST",
            "/requests/{id}/answer",
            Agent.answer_request,
            "A request that needs approval is declined without it.",
            body=RequestAnswer,
        ),
        Endpoint(
            "PUT",
            "/window",
            Agent.open_window,
            "While it is open, low-risk outward actions need no approval.",
            body=WindowOrder,
        ),
    ],
    "moving": [
        Endpoint("GET", "/files", Agent.files, "The imported files that it recalls.", query=InFolder, is_paged=True),
        Endpoint("GET", "/files/{id}", Agent.document, "One of them whole, with its tables as rows.", query=Raw),
        Endpoint(
            "GET", "/changes", Agent.changes, "What changed in them, the latest first.", query=Since, is_paged=True
        ),
        Endpoint("GET", "/imports", Agent.imports, "What was imported, the latest first.", is_paged=True),
        Endpoint("POST", "/erasures", Agent.erase, "Without `apply` it is only a preview.", body=Erasing),
    ],
}
