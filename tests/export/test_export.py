import json

from stand_ins.samples import TOPICS, teaching

POST = "Seven grey herons stood in the shallow water below the old mill race all morning."
KEY = "ghp_" + "a1B2c3D4" * 4


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def everything_in(folder):
    return "".join(path.read_text() for path in folder.rglob("*") if path.is_file())


def test_everything_comes_out_in_open_formats(agent, learn, proposal, cli, tmp_path):
    learn(teaching(TOPICS[1], "wren", post=POST))
    agent.approve(proposal.id)
    agent.feedback(agent.ask("Hello there").id, good=True)
    made, folder = cli("export", tmp_path / "out", "--json").json, tmp_path / "out"
    assert {name: len(lines_of(folder / name)) for name in made["records"] if "." in name}.items() <= made[
        "records"
    ].items()
    assert len(lines_of(folder / "episodes.jsonl") + lines_of(folder / "decisions.jsonl")) == agent.verify().records
    assert [name for name, count in made["records"].items() if not count] == [
        "drafts.jsonl",
        "insights.jsonl",
        "reports/",
    ]
    assert POST in everything_in(folder)
    assert (folder / "character/skills/review-gently/SKILL.md").read_text() == agent.proposal(proposal.id).content
    assert "exists" in cli("export", folder).stderr


def test_a_research_bundle_holds_no_outsiders_words_or_names_and_no_secret(agent, learn, write, serve, cli, tmp_path):
    learn(teaching(TOPICS[1], "wren-the-author", post=POST), {"pattern": "A raw imported sentence."}, public=True)
    agent.remember(f"I liked this: {POST.upper()}", public=True)
    agent.remember("Sharpen the chisel before a paring cut.", public=True)
    write("rules/deploy.md", f"Deploy with {KEY}.")
    agent.history()
    write("rules/deploy.md", "Deploy with care.")
    agent.report()
    with serve():  # So that it also comes over HTTP.
        made = cli("export", tmp_path / "out", "--research", "--json").json
    held = everything_in(tmp_path / "out").lower()
    assert [text for text in ("herons", "wren-the", KEY.lower(), "raw imported") if text in held] == []
    assert all(text in held for text in ("paring cut", "deploy with care"))
    assert "## actions" not in held
    assert (made["withheld"]["secret"], made["withheld"]["imported"]) == (2, 1)


def test_an_erased_outsiders_words_stay_withheld(agent, learn, write, tmp_path):
    learn(teaching(TOPICS[1], "wren", post=POST))
    write("rules/herons.md", f"Remember: {POST}")
    agent.erase(author="wren", apply=True)
    write("rules/herons.md", f"Never forget: {POST}")
    agent.export(tmp_path / "out", research=True)
    assert "grey herons" not in everything_in(tmp_path / "out")


def test_files_that_the_agent_does_not_read_are_only_in_a_full_export(agent, write, tmp_path):
    write("skills/wade/references/birds.md", POST)
    agent.export(tmp_path / "full")
    agent.export(tmp_path / "shared", research=True)
    assert [POST in everything_in(tmp_path / name) for name in ("full", "shared")] == [True, False]


def test_a_files_name_that_quotes_an_outsider_is_withheld(agent, learn, write, tmp_path):
    learn(teaching(TOPICS[1], "wren", post=POST))
    write("rules/seven-grey-herons-stood-in-the-shallow-water.md", "Mind the birds.")
    agent.history()
    agent.export(tmp_path / "out", research=True)
    held = everything_in(tmp_path / "out")
    assert ("Mind the birds." in held, "herons" in held, list(tmp_path.glob("out/**/*herons*"))) == (True, False, [])
