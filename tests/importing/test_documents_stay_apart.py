"""Documents share parts, and still each keeps its own voice, audience and fate."""

import pytest

from stand_ins.exports import zipped
from stand_ins.scripted_ollama import lessons, prompt_of
from tests.importing.test_notes import at_a_terminal
from tests.importing.test_versions import JOURNAL, in_public, names, texts


def stored_in(home):
    return b"".join(path.read_bytes() for path in (home / "state").rglob("*") if path.is_file())


def erase(agent, name):
    agent.erase(agent.files(name)[0].id, apply=True)


def test_a_no_at_a_terminal_holds_for_a_folder_with_some_of_the_owners_words(agent, folder_of):
    folder = folder_of({"mine/a.md": "We meet on Friday.", "theirs.md": "Pay the invoice."})
    agent.import_paths(folder / "mine", as_owner=True)
    at_a_terminal("import", folder, typed="n\n")
    at_a_terminal("import", folder)
    assert [file.source_type for file in agent.files()] == ["owner", "external"]


def test_an_outsiders_front_matter_never_passes_for_the_owners(agent, tell, folder_of, tmp_path, cli):
    tell({"a.md": "---\nnote: zygote\n---\nTheir words."}, as_owner=False)
    tell({"a.md": "My words.", "agenda.md": "We meet on Friday."})
    (tmp_path / "told/agenda.md").unlink()
    tell({})
    agent.import_paths(folder_of({"back.md": "---\nnote: zygote\n---\nWe meet on Friday."}))
    assert "zygote" not in cli("imports", "--changes").stdout


def test_one_text_under_other_front_matter_is_another_note(tell, prompt_for):
    tell({f"{name}.md": f"---\nphone: 0{len(name)}\n---\nA client." for name in ("al", "bea", "cora")})
    assert "bea.md\nphone: 03\nA client." in prompt_for("What is the phone of Bea?")


def test_two_archives_may_each_have_a_note_of_one_name(agent, folder_of):
    agent.import_paths(folder_of({f"{it}.zip": zipped({"notes.md": f"Parcel {it}"}) for it in "12"}))
    assert texts(agent, "Parcel") == ["Parcel 1", "Parcel 2"]


def test_a_name_from_its_private_days_does_not_go_public(agent, tell, tmp_path, ollama):
    tell({"zygote.md": "The ferry sails at nine.", "other.md": "Nothing much."})
    (tmp_path / "told/zygote.md").rename(tmp_path / "told/ferry.md")
    tell({})
    tell({}, public=True)
    agent.distill()
    assert "zygote" not in in_public(agent, "ferry") + "".join(map(prompt_of, ollama.chats))
    assert "nine" in in_public(agent, "ferry")


@pytest.mark.parametrize("text", [JOURNAL, "Ring her."], ids=["long", "short"])
def test_a_copy_of_a_private_note_stays_private_wherever_its_public_folder_goes(agent, tell, tmp_path, text):
    tell({"ward.md": text, "other.md": "Nothing much."}, public=True)
    agent.import_paths(tmp_path / "told/ward.md", as_owner=True, public=False)
    moved = (tmp_path / "told").rename(tmp_path / "moved")
    (moved / "copy.md").write_text("A preface in quite other words.\n\n" * 80 + text)
    agent.import_paths(moved, as_owner=True, public=True)
    assert in_public(agent, "weather ring preface") == ""
    assert "Nothing much." in in_public(agent, "nothing")


def test_a_lesson_that_joins_two_lines_goes_with_either(agent, tell, ollama):
    note = "Heart tablets for the spaniel, with breakfast:\n- {} mg\n\nThe tabby weighs 5 kg and takes 20 mg.".format
    tell({"pets.md": note(5)})
    ollama.script = lambda _: lessons("The spaniel takes 5 mg heart tablets with breakfast.")
    agent.distill()
    assert len(agent.search("spaniel")) == 1
    tell({"pets.md": note(8)})
    assert agent.search("spaniel") == []


def test_a_note_that_has_become_a_template_or_a_transcript_is_let_go(agent, tell):
    tell({".obsidian/app.json": "{}", "T/a.md": "Dose 5.", "b.txt": "Dose 6."})
    tell({".obsidian/templates.json": '{"folder": "T"}', "b.txt": '{"role": "user", "content": "Dose 7."}'})
    assert texts(agent, "Dose") == ["Dose 7."]


@pytest.mark.parametrize("as_owner", [True, False])
def test_an_erased_text_stays_out_under_any_name(agent, tell, folder_of, as_owner):
    tell({"ward.md": "The marmoset is ill.", "rows.jsonl": '{"text": "The ocelot is well."}'})
    agent.erase(agent.imports()[0].id, apply=True)
    agent.import_paths(folder_of({"deep/renamed.md": "The marmoset is ill."}), as_owner=as_owner)
    tell({})
    assert (texts(agent, "marmoset"), names(agent)) == ([], [])


def test_erasing_a_note_leaves_those_that_had_its_path_or_its_template(agent, tell, tmp_path):
    for name, text in (("anna", "Anna has a marmoset."), ("ben", "Ben owes 40 pounds.")):
        tell({"Untitled.md": "# Client\n\nName:\nNeeds:"})
        (tmp_path / "told/Untitled.md").rename(tmp_path / f"told/{name}.md")
        tell({})
        tell({f"{name}.md": text})
    erase(agent, "anna.md")
    assert (names(agent), texts(agent, "Ben")) == (["ben.md"], ["Ben owes 40 pounds."])


def test_erasing_a_copy_that_went_its_own_way_leaves_the_original_whole(agent, tell, home):
    tell({"model.md": JOURNAL})
    tell({"quillon.md": JOURNAL})
    tell({"quillon.md": f"{JOURNAL}\n\nThe marmoset is ill."})
    whole = agent.document(agent.files()[0].id).blocks
    erase(agent, "quillon.md")
    assert [word for word in (b"quillon", b"marmoset") if word in stored_in(home)] == []
    assert agent.document(agent.files()[0].id).blocks == whole
    tell({"model.md": "All new."})
    assert texts(agent, "Entry") == []


def test_erasing_a_note_takes_what_it_said_before_its_folder_moved(agent, tell, tmp_path, home):
    tell({"a.md": "The marmoset is ill.", "b.md": "Second.", "c.md": "Third."})
    moved = (tmp_path / "told").rename(tmp_path / "moved")
    (moved / "a.md").write_text("Now the ocelot has recovered.")
    agent.import_paths(moved, as_owner=True)
    erase(agent, "a.md")
    assert b"marmoset" not in stored_in(home)
