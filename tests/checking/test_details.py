import pytest

from stillhouse.checking.details import lacking_in


@pytest.mark.parametrize(
    ("note", "sentence"),
    [
        ("It pays $70k.", "It pays $70,000."),
        ("It pays 70,000 dollars.", "It pays $70k."),
        ("We raised €1.5m.", "We raised 1,500,000 euros."),
        ("Give 50 µg.", "Give 50 micrograms."),
        ("Leave lasts twelve weeks.", "It is a 12-week leave."),
        ("The fee is 85%.", "The fee is eighty-five percent."),
        ("| Dose (mg) |\n| 5 |", "Give 5 mg."),
        ("Doors open at 09:00.", "Doors open at 9 am."),
        ("See https://wiki.example.org/Leave for more.", "It is at wiki.example.org/Leave."),
        ("The Normans came.", "They were Norman knights, e.g. lords."),
        ("It is open.", "One of them is open."),
    ],
)
def test_another_spelling_is_the_same(note, sentence):
    assert lacking_in(note, sentence, "") == []


@pytest.mark.parametrize(
    ("note", "sentence", "lacking"),
    [
        ("Give 50 micrograms.", "Give 50 milligrams.", ["50 milligrams"]),
        ("It pays $70k.", "It pays $70.", ["$70"]),
        ("It pays $70.", "It pays €70.", ["€70"]),
        ("Leave lasts 12 weeks.", "It lasts twelve months.", ["twelve months"]),
        ("Keep it at -18 °C.", "Keep it at 18 °C.", ["18 °C"]),
        ("Write to pay@example.org.", "Write to hr@example.org.", ["hr@example.org"]),
        ("We use Slack.", "It is at https://chat.example.org/.", ["https://chat.example.org"]),
        ("Ask the nurse.", "Ask nurse Okafor.", ["Okafor"]),
        ("Give it daily.", 'It says "double the dose".', ["double the dose"]),
    ],
)
def test_another_detail_is_caught(note, sentence, lacking):
    assert lacking_in(note, sentence, "") == lacking


def test_a_figure_of_the_question_may_stand_only_beside_one_of_the_note():
    asked = "Is it 0.5 mg?"
    assert lacking_in("Give 0.05 mg.", "It is 0.05 mg, not 0.5 mg.", asked) == []
    assert lacking_in("Give 0.05 mg.", "It is 0.5 mg.", asked) == ["0.5 mg"]
