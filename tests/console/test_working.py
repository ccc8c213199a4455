"""A day's work in the console: choosing a purpose, documents, the search box, and what can be done with an answer."""

import re

import pytest

from stand_ins.scripted_ollama import prompt_of

NOTES = {
    "shop/oven.md": "# Oven\n\nIt is **old**. The oven is serviced each March by Kessler. Keep the door shut.",
    "shop/van.md": "# Van\n\nThe van is serviced each June by Okafor.",
}
QUESTION, ANSWER = "When is the oven serviced?", "The oven is serviced each March by Kessler."


def link(page, part):
    return next(it for it in page.links if part in it)


def send_file(visitor, label, name, text):
    form = visitor.page.form(label)
    sent = visitor.client.post(form.action, data=dict(form.fields), files={"file": (name, text)})
    return type(visitor.page)(sent)


def ask(visitor, message):
    visitor.press("Send", message=message)
    return visitor.wait()


@pytest.fixture
def owner(tell, visiting, ollama, checker):
    tell(NOTES)
    ollama.script = lambda _: {"answer": ANSWER}
    with visiting() as visitor:
        yield visitor


@pytest.mark.parametrize(("purpose", "is_on_moltbook"), [("assistant", False), ("moltbook", True)])
def test_the_first_page_asks_what_it_is_for_and_shows_moltbook_only_then(visitor, api, purpose, is_on_moltbook):
    assert "Which character?" in visitor.open("/").text
    page = visitor.press("Go on", purpose=purpose, character="stoic")
    assert (page.path, "First steps" in page.text) == ("/", True)
    assert "promise-no-outcomes" in api.get("/persona").text
    assert [part in page.text for part in ("Pause posting", "and an account")] == [is_on_moltbook] * 2
    if not is_on_moltbook:
        pages = {address: it for address, it in visitor.crawl().items() if not re.search("purpose|prompt", address)}
        assert [address for address, it in pages.items() if re.search("(?i)moltbook|adapter|outbox", it.text)] == []


def test_a_citation_opens_its_document_beside_the_answer_with_the_words_marked(owner):
    owner.open("/chat")
    page = owner.open(link(ask(owner, QUESTION), "excerpt="))
    answer, beside = page.html.split('aria-label="The source"')
    assert QUESTION in answer
    assert re.findall("<mark>(.*?)</mark>", beside) == [ANSWER]
    assert ("It is <b>old</b>." in beside, "Keep the door shut." in beside) == (True, True)


def test_a_citation_says_when_its_document_has_changed(owner, cli, tmp_path):
    owner.open("/chat")
    citation = link(ask(owner, QUESTION), "excerpt=")
    assert "how it read then" not in owner.open(citation).text
    (tmp_path / "told/shop/oven.md").write_text("The oven is serviced each May.")
    cli("import", tmp_path / "told", "--as-owner")
    assert "how it read then" in owner.open(citation).text


def test_the_name_of_an_erased_file_does_not_stay_in_its_upload(owner):
    form = owner.open("/chat").form("Add it")
    files = [("file", ("diagnosis.md", "It is benign.")), ("file", ("ferry.md", "It leaves at nine."))]
    owner.client.post(form.action, data=dict(form.fields), files=files)
    owner.open(link(owner.open(link(owner.open("/documents", name="diagnosis"), "/doc-")), "/erasure/"))
    owner.press("Erase it")
    assert [address for address, page in owner.crawl().items() if "diagnosis" in page.text] == []


def test_an_answer_is_rated_and_asked_again_with_one_click(owner):
    owner.open("/chat")
    ask(owner, QUESTION)
    assert owner.press("Bad").form("Bad").buttons["Bad"]["aria-pressed"] == "true"
    owner.press("Ask again")
    assert owner.wait().html.count(f">{QUESTION}</p>") == 2


def test_one_box_finds_documents_excerpts_and_conversations(owner):
    owner.open("/chat")
    ask(owner, QUESTION)
    found = owner.open("/search", q="oven")
    assert all(part in found.text for part in ("Documents with that name shop/oven.md", "Kessler", QUESTION))
    assert "Okafor" not in found.text
    assert "<mark>" in owner.open(link(found, "/source?")).html
    assert "Nothing matches" in owner.open("/search", q="zeppelin").text


def test_a_document_is_asked_about_alone_and_then_erased(owner, ollama):
    assert "van.md" not in owner.open("/documents", name="oven").text
    owner.open(document := link(owner.page, "/doc-"))
    ask(owner, "What is serviced, and by whom?")
    assert [name in prompt_of(ollama.chats[-1]) for name in ("Kessler", "Okafor")] == [True, False]
    owner.open(link(owner.open(document), "/erasure/"))
    assert "Erase shop/oven.md for good?" in owner.page.text
    assert "It is erased." in owner.press("Erase it").text
    assert "This was erased." in owner.open(link(owner.open("/chat"), "/talk-")).text
    assert "Kessler" not in owner.open("/search", q="serviced").text
    assert "Okafor" in owner.page.text


def test_a_file_dropped_into_a_chat_is_private_and_can_be_replaced(owner):
    owner.open("/chat")
    assert "It answers from ferry.md alone" in send_file(owner, "Add it", "ferry.md", "The ferry leaves at 7:45.").text
    assert "Make it public" in owner.open("/imports").text
    owner.open(link(owner.open("/documents", name="ferry"), "/doc-"))
    assert "Only one .md file" in send_file(owner, "Preview", "new.txt", "At nine.").text
    send_file(owner, "Preview", "new.md", "The ferry leaves at 8:15.")
    owner.open("/imports")
    owner.wait()
    owner.press("Replace the earlier")
    owner.wait()
    found = owner.open("/search", q="ferry leaves").text
    assert ("8:15" in found, "7:45" in found) == (True, False)


def test_a_file_with_no_text_is_refused_in_a_chat(owner):
    owner.open("/chat")
    assert 'role="alert"' in send_file(owner, "Add it", "photo.png", b"\x89PNG\r\n\x1a\n\0\0").html
    assert "photo" not in owner.open("/documents").text
