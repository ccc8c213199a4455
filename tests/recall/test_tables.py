"""The stand-in takes the first of each list."""

from fractions import Fraction

import pytest

from stand_ins.scripted_ollama import fields_of
from stillhouse.tables import number_in

ORDERS = """Customer,Town,Placed,Amount,Status
Imre,Leeds,2026-01-05,"1,200.50",paid
Noor,York,2026-01-19,80,unpaid
Imre,Leeds,2026-02-02,19.50,unpaid
Wanjiru,Hull,2026-02-20,450,paid
Tomos,York,2026-03-01,250,paid
Total,,,"2,000",
"""


@pytest.mark.parametrize(
    ("question", "result"),
    [
        ("how many are unpaid?", "2"),
        ("how many are there?", "5"),
        ("what is the total amount?", "2,000"),
        ("what is the total amount for Imre?", "1,220"),
        ("what is the average amount in York?", "165"),
        ("which customer has the highest amount?", "Imre"),
        ("which customer has the lowest amount, other than Imre?", "Noor"),
        ("how many have an amount over 100?", "3"),
        ("how many were placed in February 2026?", "2"),
        ("how many different towns are there?", "3"),
        ("list each customer whose status is paid.", "Imre; Wanjiru; Tomos"),
        ("which customer comes after Wanjiru?", "Tomos"),
        ("what is the difference in amount between Wanjiru and Tomos?", "200"),
    ],
)
def test_code_works_the_result_out(agent, tell, question, result):
    tell({"orders.csv": ORDERS})
    answer = agent.ask(f"In orders.csv, {question}")
    assert (answer.answer.partition("\n")[0], answer.is_by_code) == (result, True)
    assert [source.file for source in answer.sources] == ["orders.csv"]


def test_it_shows_its_working_and_the_rows(agent, tell):
    tell({"orders.csv": ORDERS})
    answer = agent.ask("How many orders are unpaid?")
    assert "where Status is unpaid: 2 of the table's 5 rows." in answer.answer
    assert [line.split("|")[1].strip() for line in answer.answer.splitlines()[-2:]] == ["Noor", "Imre"]
    assert agent.replay(answer.run_id).identical


def test_a_table_in_a_note_is_counted_whole_though_it_is_stored_in_parts(agent, tell):
    rows = "".join(f"| Singer {n} of the county | {1700 + n} |\n" for n in range(300))
    tell({"singers.md": f"# Singers\n\n| Name | Born |\n|---|---|\n{rows}"})
    assert agent.ask("How many singers are listed in singers.md?").answer.startswith("300\n")


def test_the_last_is_the_latest_in_a_table_that_has_the_newest_first(agent, tell):
    header, *rows, _ = ORDERS.splitlines()
    tell({"orders.csv": "\n".join([header, *reversed(rows)])})
    assert agent.ask("In orders.csv, which customer ordered last?").answer.startswith("Tomos\n")
    assert agent.ask("In orders.csv, which customer is listed last?").answer.startswith("Imre\n")


def test_every_choice_is_from_a_closed_list(agent, tell, ollama):
    tell({"orders.csv": ORDERS})
    ollama.replies = [lambda request: dict.fromkeys(fields_of(request), "DROP TABLE episodes")]
    answer = agent.ask("In orders.csv, who paid the most?")
    assert all("enum" in field for field in fields_of(ollama.chats[0]).values())
    assert "DROP" not in answer.answer


def test_a_look_up_is_left_to_the_model(agent, tell):
    tell({"orders.csv": ORDERS})
    assert not agent.ask("Which town is Wanjiru in?").is_by_code


@pytest.mark.parametrize(
    ("text", "value"),
    [("$1,200.50", "1200.5"), ("12,5", "12.5"), ("1.200.000", "1200000"), ("(40)", "-40"), ("3 million", "3000000")],
)
def test_figures_as_people_write_them(text, value):
    assert number_in(text) == Fraction(value)
