"""The packaged characters, and one from a folder."""

import pytest

from stillhouse import Agent, StillhouseError
from stillhouse.persona.constitution import clauses_of
from stillhouse.store.packaged import PACKAGED

CHARACTERS = sorted(path.name for path in (PACKAGED / "characters").iterdir())


@pytest.mark.parametrize("name", CHARACTERS)
def test_each_character_loads_whole(name):
    with Agent.open(Agent.init(template=name)) as agent:
        persona = agent.persona()
    assert (len(CHARACTERS), persona.problems, persona.tokens < persona.budget / 5) == (12, [], True)
    assert bool(persona.constitution) == bool(persona.rules) == bool(persona.skills) == (name != "tabula-rasa")


def test_a_character_can_come_from_a_folder_and_a_broken_one_makes_no_home(tmp_path, home):
    folder = tmp_path / "mine"
    (folder / "skills/x").mkdir(parents=True)
    (folder / "identity.md").write_text("I am mine.", encoding="utf-16")
    (folder / "skills/x/SKILL.md").write_text("No front matter.")
    with pytest.raises(StillhouseError, match=r"skills/x/SKILL\.md: it must begin with front matter"):
        Agent.init(template=str(folder))
    assert not home.exists()
    (folder / "skills/x/SKILL.md").unlink()
    with Agent.open(Agent.init(template=str(folder))) as agent:
        assert agent.persona().identity == "I am mine."


def test_markup_is_no_clause():
    file = "---\ntitle: x\n---\nValues\n======\n<!-- a note -->\nBe kind.\n\n- Be true.\n"
    clauses = clauses_of("constitution/a.md", file)
    assert [clause.text for clause in clauses] == ["Be kind.", "Be true."]
    assert clauses[0].rewritten(file, "Be fair.") == file.replace("kind", "fair")
