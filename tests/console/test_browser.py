"""The console in Chromium and Firefox. Every test checks that no request leaves the origin and no script fails."""

import threading
from contextlib import closing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect
from starlette.routing import compile_path

from stand_ins.api_server import root, run
from stand_ins.console_visitors import BROWSERS, ENTRANCE, LAPTOP, PHONE, beside, launched, link_for, signed_in
from stand_ins.exports import CHATS, zipped
from stand_ins.samples import TOPICS, skill_file, teaching, teachings
from stand_ins.scripted_ollama import Pieces, skill_reply
from stillhouse.heartbeat.requests import notice
from stillhouse_api.console.site import ROUTES

MARKUP = (
    '</textarea></title>"><b id=planted>bold</b><script>planted=1</script><img src=//other.example/a onerror=planted=1>'
    " ![image](//other.example/b) [link](javascript:planted=1) {{ 6 * 7 }}"
)

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module", params=["chromium", pytest.param("firefox-esr", marks=pytest.mark.slow)])
def browser(request):
    if not BROWSERS[request.param]:
        pytest.skip(f"This needs a browser. On Debian: apt install {request.param}")
    with launched(request.param) as it:
        yield it


@pytest.fixture
def page(browser, api):
    """Firefox has a phone's width, so that every test runs at both."""
    viewport = LAPTOP if browser.browser_type.name == "chromium" else PHONE
    context, requests, faults = browser.new_context(viewport=viewport), [], []
    context.on("request", lambda request: requests.append(request.url))
    context.on("weberror", lambda error: faults.append(error.error))
    context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
    opened = context.new_page()
    opened.goto(link_for(api))
    opened.goto(beside(opened, "/inbox"))
    yield opened
    context.close()
    assert [address for address in requests if not address.startswith(root(api, "/"))] == []
    assert faults == []


def press(page, label):
    with page.expect_navigation():
        page.get_by_role("button", name=label, exact=True).first.click()


def follow(page, *labels):
    for label in labels:
        with page.expect_navigation():
            page.get_by_role("link", name=label).first.click()


def test_signing_out_and_in_with_the_token(page, api, cli):
    press(page, "Sign out")
    page.goto(beside(page, "/character"))
    page.get_by_label("The owner's token").fill(cli("token").stdout.strip())
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Identity")).to_be_visible()
    assert page.evaluate("document.cookie") == ""


def test_approving_editing_rejecting_and_rolling_back(proposal, page, api, home):
    file = home / "skills/review-gently/SKILL.md"
    press(page, "Approve")
    assert file.exists()
    press(page, "Undo")
    page.get_by_text("Reject", exact=True).click()
    page.get_by_label("Why?").fill("Too vague.")
    press(page, "Reject it")
    assert api.get(f"/proposals/{proposal.id}").json()["note"] == "Too vague."
    press(page, "Undo")
    page.get_by_text("Edit", exact=True).click()
    page.get_by_label("Your version").fill(
        mine := skill_file("review-gently", "Use in reviews.", "1. Praise first. 猫")
    )
    expect(page.get_by_role("button", name="Approve", exact=True)).to_be_hidden()
    press(page, "Approve my version")
    assert file.read_bytes() == mine.encode()
    follow(page, "Character", "review-gently")
    press(page, "Roll back rev-4")
    assert not file.exists()


def test_the_inbox_works_from_the_keyboard_and_no_stray_key_decides(proposal, life, page):
    draft = life.draft()
    page.reload()

    def strike(*keys):
        with page.expect_navigation():
            for key in keys:
                page.keyboard.press(key)

    strike("a", "p", "j")
    assert (page.url.endswith(draft["id"]), life.status()["pending_proposals"]) == (True, 1)
    strike("r", *"Dull", "Enter")
    assert life.now(draft)["note"] == "Dull"
    strike("u", "Enter")
    strike("e", "Control+a", *"Said better.", "Control+Enter")
    assert (life.now(draft)["status"], life.now(draft)["text"]) == ("released", "Said better.")
    strike("a", "Enter")
    strike("p", "Enter")
    assert (life.status()["pending_proposals"], bool(life.status()["activity"]["paused"])) == (0, True)


@pytest.fixture
def taught(learn):
    learn(teaching(TOPICS[0], "wren"))
    learn(teaching(TOPICS[1], "mallory"))


def test_searching_and_revoking_with_a_preview(taught, page, api):
    follow(page, "Memory")
    page.get_by_placeholder("Search the patterns").fill("pastry")
    press(page, "Search")
    expect(page.locator("#patterns li").first).to_contain_text(TOPICS[1])
    follow(page, TOPICS[1], "mallory", "Revoke mallory")
    expect(page.get_by_role("main")).to_contain_text(TOPICS[1])
    assert api.get("/status").json()["patterns"] == 2
    press(page, "Revoke")
    assert [hit["text"] for hit in api.get("/search?q=pastry").json()] == [TOPICS[0]]
    press(page, "Undo")
    assert api.get("/status").json()["patterns"] == 2


def test_watching_a_run_and_waiting_for_an_answer(page, api, write, file_of, ollama):
    write("stillhouse.toml", "[distill]\nbatch_episodes = 1")
    api.post("/imports", content=file_of(*teachings(3)).read_bytes()).raise_for_status()
    calls, script = threading.Semaphore(0), ollama.script
    ollama.script = lambda request: calls.acquire(timeout=60) and script(request)
    follow(page, "Activity")
    page.get_by_label("Start a run").select_option("distill")
    press(page, "Start")
    calls.release()
    expect(page.get_by_role("main")).to_contain_text("1 of 3")
    follow(page, "Overview")
    calls.release(2)
    expect(page.locator("#runs")).to_contain_text("finished")
    follow(page, "Chat")
    page.get_by_label("Your message").fill("What about cold butter?")
    press(page, "Send")
    expect(page.get_by_text("It is reading")).to_be_visible()
    calls.release()
    page.get_by_text("Recalled").click()
    recalled = f"Backwards: butter. soft than pastry flakier makes butter Cold Lesson: {TOPICS[1]}"
    expect(page.get_by_role("link", name=recalled, exact=True)).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("And warm butter?")
    press(page, "Send")
    expect(page.get_by_text("It is reading")).to_be_visible()
    calls.release()
    expect(page.get_by_label("Your message")).to_be_visible()


def test_an_answer_appears_as_it_is_written_and_can_be_stopped(page, ollama):
    ollama.replies = [writing := Pieces("The loaf is dense because the kitchen was cold. ", ending="hang")]
    follow(page, "Chat")
    page.get_by_label("Your message").fill("Why is it dense?")
    press(page, "Send")
    expect(page.locator("#latest .prose")).to_contain_text("The loaf is dense because")
    press(page, "Stop")
    assert writing.dropped.wait(30)
    expect(page.get_by_label("Your message")).to_be_visible()


def test_markup_stays_text_on_every_page_and_none_is_wider_than_a_phone(life, voice, page, add_skill, ollama, host):
    api, name = life.api, "<img src=x id=planted>"
    add_skill("planted", "Use when <b id=planted>a post</b> is worth reading.", f"1. {MARKUP} {'w' * 200}\u202e")
    add_skill(name, "It has markup in its name.")
    life.draft(author=name, text=MARKUP)
    voice.queued = [f"{MARKUP}."]
    life.post(author=name)
    life.session()
    for lesson in (
        "Quote <b id=planted>tags</b> in reviews",
        "Mind <b id=planted>tags</b> in reviews",
        "Skip <b id=planted>tags</b> in reviews",
    ):
        api.post("/notes", json={"text": f"{lesson}."}).raise_for_status()
        life.clock.advance(hours=13)
    ollama.replies = [
        skill_reply("mind-tags", "Keep <b id=planted>this</b> as it is.", reason="It says <b id=planted>so</b>.")
    ]
    [proposal] = run(api, "insight")["result"]["proposals"]
    ollama.script = lambda _: {"answer": MARKUP}
    api.post("/ask", json={"text": MARKUP}).raise_for_status()
    for dose in ("5 mg", MARKUP):
        note = f"---\nward: {MARKUP}\n---\n# {MARKUP}\n\n- {MARKUP}\n\n| {MARKUP} | Dose |\n|-|-|\n| Tabby | {dose} |"
        api.post("/imports", params={"format": "note", "name": "cat.md", "key": "cat"}, content=note).raise_for_status()
    api.post(f"/proposals/{proposal['id']}/trial").raise_for_status()
    with host.workspace(print) as workspace, workspace.database.transaction():
        notice(workspace.database, "markup", MARKUP, life.clock())
    with signed_in(api) as visitor:
        found = visitor.crawl("/search?q=bold")
    assert {address: it.status for address, it in found.items() if it.status != 200} == {}
    assert [address for address, it in found.items() if any(a.get("id") == "planted" for _, a in it.tags)] == []

    # The browser opens each kind of page once, and every one that shows a draft or a skill.
    by_kind = {
        route.path: [a for a in found if compile_path(route.path)[0].match(a.partition("?")[0])]
        for route in ROUTES
        if route.method == "GET"
    }
    assert {kind for kind, addresses in by_kind.items() if not addresses} == {"/sign-in", "/character/new"}
    opened = {addresses[0] for addresses in by_kind.values() if addresses} | {
        a for a in found if "/out-" in a or "planted" in a
    }
    page.set_viewport_size(PHONE)
    shown = ""
    for address in sorted(opened):
        page.goto(beside(page, address))
        assert page.evaluate("[typeof planted, document.images.length]") == ["undefined", 1], address
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], address
        page.mouse.wheel(0, 5000)
        expect(page.get_by_role("switch")).to_be_in_viewport()
        shown += page.get_by_role("main").inner_text()
    assert all(text in shown for text in (MARKUP, f"Comment on a post by {name}", f"{'w' * 200}\\u202e"))


def test_a_server_on_another_port_is_sent_nothing_of_the_session(browser, api):
    heard = []

    class Neighbour(BaseHTTPRequestHandler):
        def do_GET(self):
            heard.append(f"{self.path} {self.headers}")
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(b"<p>Next door</p>")

    with ThreadingHTTPServer(("127.0.0.1", 0), Neighbour) as server, closing(browser.new_context()) as context:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        page = context.new_page()
        page.goto(link_for(api))
        with page.expect_navigation():
            page.evaluate(f"location.href = 'http://127.0.0.1:{server.server_port}/'")
        page.goto(f"http://127.0.0.1:{server.server_port}/in/")
        left = page.evaluate("document.cookie + document.referrer + localStorage.length")
        server.shutdown()
    assert len(heard) >= 2
    assert [request for request in heard if "cookie" in request.lower() or ENTRANCE.search(request)] == []
    assert left == "0"


def test_the_bare_address_leads_in_until_the_owner_signs_out(page, api, cli):
    page.goto(root(api, "/memory?q=chisels"), wait_until="commit")
    expect(page.locator("main input[name=q]")).to_have_value("chisels")
    press(page, "Sign out")
    page.wait_for_url(lambda address: bool(ENTRANCE.search(address)) and address.endswith("/sign-in"))
    page.get_by_label("The owner's token").fill(cli("token").stdout.strip())
    press(page, "Sign in")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def test_the_policy_stops_a_script_that_did_get_into_a_page(browser, api):
    with closing(browser.new_context()) as context:
        page = context.new_page()

        def plant(route):
            response = route.fetch()
            route.fulfill(
                response=response, body=response.text().replace("</main>", "<script>planted=1</script></main>")
            )

        page.route(root(api, "/sign-in"), plant)
        page.goto(root(api, "/sign-in"))
        assert page.evaluate("[document.scripts.length, typeof planted]") == [2, "undefined"]


def test_the_back_button_does_not_hide_a_change_from_the_editor(page, api, write, home):
    page.goto(beside(page, "/character/identity/identity/edit"))
    follow(page, "Memory")
    write("identity.md", "I was edited on disk.")
    page.go_back()
    page.get_by_label("identity.md").fill("I was edited here.")
    press(page, "Save")
    assert (home / "identity.md").read_text() == "I was edited on disk."


@pytest.mark.parametrize(
    ("label", "name", "episodes"),
    [("Drop files", "chats.zip", "1 file, with 2 episodes"), ("Or a folder", "notes", "1 file")],
)
def test_a_zip_and_a_folder_are_previewed_and_imported(browser, page, api, tmp_path, label, name, episodes):
    if (name, browser.browser_type.name) == ("notes", "firefox"):
        pytest.skip("Playwright cannot pick a folder in Firefox.")
    (tmp_path / "chats.zip").write_bytes(zipped(CHATS["ChatGPT"]))
    (tmp_path / "notes/Anna").mkdir(parents=True)
    (tmp_path / "notes/Anna/visit.md").write_text("All well.")
    page.goto(beside(page, "/imports"))
    page.get_by_label(label).set_input_files(tmp_path / name)
    page.get_by_label("I wrote these").check()
    press(page, "Preview")
    expect(page.get_by_role("heading", name=f"It would import {episodes}")).to_be_visible()
    press(page, "Import it")
    expect(page.get_by_role("heading", name=f"Imported {episodes}")).to_be_visible()
    if name == "notes":
        assert api.post("/excerpts", json={"q": "all well"}).json()[0]["origin"] == "Anna/visit.md"
