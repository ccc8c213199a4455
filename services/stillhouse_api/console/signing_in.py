"""Signing in, by the owner's token or a one-time link, and signing out."""

from starlette.responses import RedirectResponse, Response

from stillhouse_api.console.rendering import url
from stillhouse_api.console.routing import SIGN_IN, Pages
from stillhouse_api.console.sessions import COOKIE, SESSION_LASTS
from stillhouse_api.console.visits import Console, Notice, Visit, local

pages = Pages("")


def one_time_link(console: Console) -> str:
    return url(SIGN_IN, code=console.sessions.new_code())


@pages.get(SIGN_IN, is_public=True)
def sign_in_page(visit: Visit) -> Response:
    sessions = visit.console.sessions
    code = visit.fields.get("code")
    session = sessions.begin_with_code(code) if code else None
    if session:
        return _admit(visit, session)
    if sessions.is_open(visit.request):
        return visit.redirect(_destination(visit))
    return _ask(visit, "That link was used or has expired. `stillhouse console` prints another." if code else "")


@pages.post(SIGN_IN, is_public=True)
def sign_in(visit: Visit) -> Response:
    session = visit.console.sessions.begin_with_token(visit.fields.get("token", "").strip())
    if session:
        return _admit(visit, session)
    return _ask(visit, "That is not the owner's token. `stillhouse token` prints it.")


@pages.post("/sign-out")
def sign_out(visit: Visit) -> Response:
    visit.console.sessions.end(visit.session)
    visit.console.notices.pop(visit.session, None)
    response = RedirectResponse(SIGN_IN, 303)
    response.delete_cookie(COOKIE, path=f"{visit.entrance}/")
    return response


def _destination(visit: Visit) -> str:
    return local("/" + visit.fields.get("next", ""))


def _ask(visit: Visit, problem: str) -> Response:
    if problem:
        visit.status = 403
        visit.notices.append(Notice(problem, "error"))
    # A browser holds a strict cookie back from a visit that began on another site, even for one who is signed in.
    came_from_elsewhere = visit.request.headers.get("sec-fetch-site") == "cross-site"
    return visit.bare_page("sign_in", destination=_destination(visit), came_from_elsewhere=came_from_elsewhere)


def _admit(visit: Visit, session: str) -> Response:
    headers = visit.request.headers
    entrance = visit.console.sessions.entrance_for(session)
    response = RedirectResponse(entrance + _destination(visit), 303)
    response.set_cookie(
        COOKIE,
        session,
        path=f"{entrance}/",
        max_age=int(SESSION_LASTS.total_seconds()),
        httponly=True,
        samesite="strict",
        secure=headers.get("origin", "").startswith("https:") or headers.get("x-forwarded-proto") == "https",
    )
    return response
