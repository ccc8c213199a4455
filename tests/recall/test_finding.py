"""What users of such products ask, and what then has to be in the prompt."""

import base64
import random

import pytest

from stand_ins.scripted_ollama import prompt_of
from stillhouse.errors import NotFound

NAMES = ["Amberley", "Brockham", "Coldwell", "Denholm", "Elmstead", "Farleigh", "Glenroy", "Hartwell", "Inchmore"]
NAMES += ["Jesmond", "Kelmarsh", "Lindale", "Morland", "Norbury", "Oakhurst", "Penrose", "Radwell", "Selborne"]
TOPICS = ["lockers", "badges", "overtime", "travel", "laptops", "kitchen", "guests", "printing", "bicycles", "plants"]
HALLS = {
    f"halls/{name}.md": f"# {name}\n\n## Floor polishing\n\nIt comes to {200 + n} pounds.\n\n## Window washing\n\n"
    f"It comes to {400 + n} pounds.\n\n## Piano hire\n\nIt comes to {700 + n} pounds."
    for n, name in enumerate(NAMES)
}
INSPECTIONS = {
    f"log/{month}-{day}.md": f"---\ncreated: 2025-{month:02}-{day}T09:00:00Z\n---\n# Hive inspection\n\n"
    f"Opened the hives at {NAMES[month]}, weight {month}{day}0."
    for month in range(1, 13)
    for day in (11, 24)
}
POLISHING = "How much is floor polishing at Norbury?"


def test_copies_count_once(shown):
    copy = "# Hire\n\nThe bond for the van is 640 pounds, and is repaid when the hire ends."
    notes = {f"old {n}/hire.md": copy for n in range(10)} | {"call.md": "They hold back 85 of the bond for the dent."}
    prompt = shown(notes, "How much of the bond for the van is repaid when the hire ends?")
    assert (prompt.count("640 pounds"), "hold back 85" in prompt) == (1, True)


def test_a_folders_name_tells_like_files_apart(shown):
    notes = {f"Tenants/{it}/deal.md": f"# Deal\n\nThe weekly rent is {310 + n} pounds." for n, it in enumerate(NAMES)}
    prompt = shown(notes, "What is the weekly rent for Denholm?")
    assert ("313 pounds" in prompt, prompt.count(" pounds")) == (True, 1)


def test_two_files_of_one_name_are_both_held(shown):
    notes = {"oven/readme.md": "The oven warms for 25 minutes.", "mixer/readme.md": "The mixer takes 9 litres."}
    assert "25 minutes" in shown(notes, "How long does the oven warm?")


def test_a_sender_narrows_the_search(shown):
    letters = {
        f"mail/{n}.eml": f"From: Jo {name} <j{n}@example.org>\nDate: Tue, 3 Mar 2026 08:{n:02}:00 +0000\n"
        f"Subject: Estimate for the fence\n\nWe can build the fence for {1200 + n} pounds.\n"
        for n, name in enumerate(NAMES)
    }
    prompt = shown(letters, "What did Penrose estimate for the fence?").lower()
    assert ("1215 pounds" in prompt, "jo penrose" in prompt) == (True, True)


@pytest.mark.parametrize("when", ["in October 2025", "dated 2025.10", "of 2025-10"])
def test_a_period_narrows_the_search(shown, when):
    prompt = shown(INSPECTIONS, f"Summarise my hive inspections {when}")
    assert ("10110" in prompt, "10240" in prompt, prompt.count("Opened the hives")) == (True, True, 2)


def test_a_picture_in_a_note_is_no_text(shown):
    blob = base64.b64encode(random.Random(1).randbytes(3000)).decode()
    note = f"# Stopcock\n\n![photo](data:image/png;base64,{blob})\n\nThe stopcock is behind panel 4."
    prompt = shown({"stopcock.md": note}, "What do my notes say about the stopcock?")
    assert ("panel 4" in prompt, blob[40:80] in prompt) == (True, False)


def test_a_code_is_found_without_its_hyphens(shown):
    rows = "".join(f"| TR-{7100 + n // 2}-{'XY'[n % 2]} | Hinge | B{500 + n} |\n" for n in range(160))
    assert "B567" in shown({"stock.md": f"| Code | Thing | Bin |\n|---|---|---|\n{rows}"}, "Which bin has TR7133Y?")


def test_the_subject_holds_over_many_follow_ups(shown):
    turns = [POLISHING, "What about window washing?", "Is that a lot?", "Why?", "Really?", "And piano hire?"]
    assert "713 pounds" in shown(HALLS, *turns)


def test_yes_takes_up_what_was_offered(shown):
    notes = HALLS | {"marquee.md": "# Summer marquee\n\nPitch 6 is reserved from June, for 880 pounds."}
    offer = "It is 213 pounds. Shall I tell you about the summer marquee as well?"
    assert "880 pounds" in shown(notes, POLISHING, "Yes please", replies=[offer])


def test_a_draft_is_written_from_the_subject(shown):
    assert "213 pounds" in shown(HALLS, POLISHING, "Put that in an email")


def test_the_subject_is_dropped_when_the_owner_moves_on(shown):
    prompt = shown(HALLS, POLISHING, "How long must damson jam boil before it sets?")
    assert ("rolling boil" in prompt, " pounds" in prompt) == (True, False)


def test_a_question_that_needs_a_second_note_gets_it(shown):
    notes = {
        "boiler.md": "The boiler is serviced by Tarn Heating.",
        "contacts/Tarn Heating.md": "Ring 555 0142 on weekdays.",
        **{f"contacts/{name}.md": f"Ring 555 02{n:02} on weekdays." for n, name in enumerate(NAMES)},
    }
    assert "555 0142" in shown(notes, "What is the phone number of the firm that services the boiler?")


def test_a_list_gets_clauses_that_are_scattered_over_a_file(shown):
    clauses = {it: f"Questions of {it} go to the steward." for it in TOPICS}
    clauses |= {"badges": "A member may cancel with six weeks' warning.", "guests": "Cancellation needs a signature."}
    clauses |= {"kitchen": "It all lapses if the club is wound up."}
    note = "\n\n".join(f"# {title}\n\n{text}" for title, text in clauses.items())
    prompt = shown({"charter.md": note}, "List the charter's rules on cancellation.")
    assert all(text in prompt for text in ("six weeks", "signature", "wound up"))


def test_a_summary_gets_its_file_whole(shown):
    note = "\n\n".join(f"# {it}\n\nThe custom on {it} is number {n}." for n, it in enumerate(TOPICS))
    prompt = shown({"office customs.md": note}, "Summarise office customs.md")
    assert all(f"custom on {it}" in prompt for it in TOPICS)
    assert "ladder" not in prompt


def test_a_list_gets_the_folder_that_is_named_for_it(shown):
    notes = {f"Perks/{it}.md": f"Staff get help with {it}, up to {50 + n} pounds." for n, it in enumerate(TOPICS)}
    prompt = shown(notes, "List all our perks")
    assert all(f"help with {it}" in prompt for it in TOPICS)


def test_in_shuts_out_all_else(shown, agent, tmp_path):
    agent.remember("Floor polishing is a waste of money.")
    for within in ("halls/Lindale.md", tmp_path / "told/halls/Lindale.md"):
        prompt = shown(HALLS, "How much is floor polishing?", within=within)
        assert ("211 pounds" in prompt, "212 pounds" in prompt, "waste" in prompt) == (True, False, False)
    with pytest.raises(NotFound, match="imports --files"):
        agent.ask(POLISHING, within="barns")


def test_old_questions_take_no_excerpts_place(shown, agent):
    for wording in ("What does floor polishing cost at Norbury?", "Is floor polishing at Norbury dear?"):
        agent.ask(wording)
    prompt = shown(HALLS, POLISHING)
    assert ("213 pounds" in prompt, "dear?" in prompt, "cost at Norbury?" in prompt) == (True, False, False)


def test_the_last_days_messages_enter_only_where_they_bear(agent, prompt_for):
    agent.ask("Is a ferritin level of 11 low?")
    assert "ferritin" not in prompt_for("How do I thicken a leek soup?")
    assert "ferritin" in prompt_for("What did I ask you earlier today?")


@pytest.mark.parametrize(
    "rule", ["When I ask about holidays, end with: See the rota.", "End with See the rota when I ask about holidays."]
)
def test_a_conditional_instruction_enters_only_on_its_topic(agent, prompt_for, rule):
    agent.instruct(rule)
    assert "See the rota" in prompt_for("How many holidays are left?")
    assert "See the rota" not in prompt_for("Where is the ladder?")


def test_a_correction_is_shown_only_for_its_own_subject(agent, tell, ollama):
    tell(
        {"money.md": "The yearly book allowance for staff is 120 pounds.\n\nThe yearly gym allowance for staff is 300."}
    )
    question = "What is the yearly book allowance for staff?"
    agent.feedback(agent.ask(question).id, good=False, better="10 pounds per month.")
    assert agent.ask(question.replace("book", "gym")).cases == []
    assert "per month" not in prompt_of(ollama.chats[-1])
    assert len(agent.ask("What is the book allowance for staff?").cases) == 1


def test_show_prompt_says_why_each_piece_is_in_or_out(cli, tell):
    tell({f"{n}.md": f"# Van\n\nThe van is insured until May.\n\n# Other\n\nNote {n}." for n in range(2)})
    output = cli("ask", "Until when is the van insured?", "--show-prompt").stdout
    chosen, left_out = output.split("Chosen:\n")[1].split("Near, but left out:\n")
    assert "it has the question's words" in chosen
    assert "it is a copy of a better one" in left_out


@pytest.mark.parametrize("typed", ["warrranty", "waranty", "warratny"])
def test_a_slip_of_the_finger_still_finds_the_note(shown, typed):
    assert "seven years" in shown({"roof.md": "The warranty runs for seven years."}, typed)


def test_a_name_leads_to_its_note_in_the_possessive_too(shown):
    notes = {
        "boiler.md": "The cellar boiler was Ines Vogel's first job for us.",
        "Ines Vogel.md": "# Ines Vogel\n\nShe lives in Ulm.",
    }
    assert "Ulm" in shown(notes, "Which town is home to whoever did the cellar boiler job?")


def test_a_correction_of_the_last_message_keeps_its_subject(shown):
    assert "204 pounds" in shown(HALLS, POLISHING, "I meant the hall called Elmstead")
