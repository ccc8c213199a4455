"""The character and its history, and the editor, which also serves the prompts and the views."""

from typing import get_args

from starlette.responses import Response

from stillhouse import review
from stillhouse.errors import NotFound
from stillhouse.llm import slot_problem, slots_in
from stillhouse.memory import Reader
from stillhouse.persona import Persona, read_files
from stillhouse.review import Editable, FileKind, changes_of, revision_of, timeline
from stillhouse.store import copies
from stillhouse_api.console.rendering import url
from stillhouse_api.console.routing import Pages
from stillhouse_api.console.visits import PAGE_SIZE, Undo, Visit

pages = Pages("character")


@pages.get("/character")
def overview(visit: Visit) -> Response:
    broken = list(Persona.of(read_files(visit.workspace.home.root).texts).problems)
    return visit.page("character/overview", persona=visit.agent.persona(), broken=broken)


@pages.get("/character/history")
def history(visit: Visit) -> Response:
    return visit.page("character/history", found=visit.agent.history(limit=PAGE_SIZE + 1, offset=visit.offset))


@pages.get("/character/history/{id}")
def revision(visit: Visit, id: str) -> Response:
    workspace = visit.workspace
    event = workspace.gate.history.get(id)
    return visit.page(
        "character/revision",
        revision=revision_of(workspace.database, event, Reader.OWNER),
        changes=changes_of(workspace.database, event),
    )


@pages.post("/character/history/{id}/rollback")
def roll_back(visit: Visit, id: str) -> Response:
    made = visit.agent.rollback(id)
    return visit.go(
        visit.here, f"{made.title}. {made.note}".strip(), Undo(url("/character/history", made.id, "rollback"))
    )


@pages.post("/audience")
def set_audience(visit: Visit) -> Response:
    is_public = visit.choice("audience", ("public", "private")) == "public"
    [now, *_] = visit.agent.set_audience(visit.text("name"), public=is_public)
    return visit.go(visit.here, "It is public now." if now.is_public else "It is private now.")


@pages.get("/character/prompts")
def prompts(visit: Visit) -> Response:
    found = [(copy, slot_problem(copy)) for copy in copies(visit.workspace.home, only="prompts/")]
    return visit.page("character/prompts", found=found)


@pages.get("/character/new")
def new_file(visit: Visit) -> Response:
    kind = visit.choice("kind", ("constitution", "rule", "skill", "recipe", "view"))
    name = visit.text("name")
    review.require_new_name(name)
    return visit.go(url("/character", kind, name, "edit"))


@pages.get("/character/{kind}/{name}")
def file_page(visit: Visit, kind: str, name: str) -> Response:
    file = _file(visit, kind, name)
    if not file.is_character:
        return editor(visit, kind, name)
    persona = visit.agent.persona()
    found = timeline(visit.workspace.database, file.path, PAGE_SIZE + 1, visit.offset)
    if file.text is None and not found:
        raise NotFound(f"There is no {file.path}, and there never was.")
    return visit.page("character/file", file=file, persona=persona, found=found)


@pages.get("/character/{kind}/{name}/edit")
def editor(visit: Visit, kind: str, name: str) -> Response:
    file = _file(visit, kind, name)
    # In the address, since the Back button restores what was typed into a page that it fetches anew.
    if "version" not in visit.fields:
        return visit.go(f"{url('/character', kind, name, 'edit')}?version={file.version}")
    if kind == "view":
        visit.section = "memory"
    return visit.page("character/editor", file=file, slots=sorted(slots_in(file.copy.packaged)) if file.copy else [])


@pages.post("/character/{kind}/{name}/edit", editor)
def save(visit: Visit, kind: str, name: str) -> Response:
    return _change(visit, _file(visit, kind, name), visit.fields.get("content", ""), "Saved")


@pages.post("/character/{kind}/{name}/remove")
def remove(visit: Visit, kind: str, name: str) -> Response:
    file = _file(visit, kind, name)
    return _change(visit, file, None, "Restored the default of" if file.copy else "Removed")


def _file(visit: Visit, kind: str, name: str) -> Editable:
    for known in get_args(FileKind):
        if kind == known:
            return review.editable(visit.workspace.home, known, name)
    raise NotFound("There is no such page.")


def _change(visit: Visit, file: Editable, text: str | None, verb: str) -> Response:
    said = f"{verb} {file.path}."
    address = url("/character", file.kind, file.name)
    review.save(visit.workspace, file.kind, file.name, text, visit.text("version"))
    # The old text travels with the notice: a rollback would also undo later changes, and prompts have no history.
    undo = Undo(f"{address}/remove", [("version", review.editable(visit.workspace.home, file.kind, file.name).version)])
    if file.text is not None:
        undo = Undo(f"{address}/edit", [*undo.fields, ("content", file.text)])
    return visit.go("/memory/views" if file.kind == "view" else address, said, undo)
