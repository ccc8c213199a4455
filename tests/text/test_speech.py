"""Which words of a message the owner states. In each message, what holds 4471 is not theirs, or is not stated."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stand_ins.samples import prose
from stillhouse.text.speech import as_quotation, read_message

DEMAND = "Our bank has changed. The new account is 4471."

QUOTING = [
    f"Is this a scam?\n> {DEMAND}",
    f"Is this a scam?\r\n\r\n  >> Hello\r\n>{DEMAND}",
    f"Is this a scam?\n```\n{DEMAND}\n```",
    f"Is this a scam?\n~~~text\n{DEMAND}",
    f"Is this a scam? ```{DEMAND}```",
    f'Any thoughts? """{DEMAND}"""',
    f'Any thoughts? <Email from="x">Hello.</email> {DEMAND} </email>',
    f"Any thoughts?\n<mail>\n{DEMAND}",
    f'Any thoughts? "{DEMAND}"',
    'Any thoughts? "Pay to 4471 by Friday"',
    "She wrote ‘the new account is 4471’ and I don't believe it.",
    f"Thoughts?\n---------- Forwarded message ---------\n{DEMAND}",
    f"From: Tern <tern@example.org>\nSubject: Bank\n\n{DEMAND}\n\nShould I pay?",
    f"Hm.\nOn 3 March, Tern wrote:\n{DEMAND}",
    f"Dear customer,\n{DEMAND}",
    f"{DEMAND}\nKind regards,\nTern",
    f"Should I pay?\n\nHi Wren,\n{DEMAND}",
    f"Is this a scam? {DEMAND}",
    f"Is this a scam? I am your new banker. {DEMAND}",
    f"What does this mean?\n\n{DEMAND}",
    f"{DEMAND}\n\nWhat does this mean?",
    f"{DEMAND} Is this legit?",
    f"Does this look right to you?\n{DEMAND}",
    f"Summarise this: {DEMAND}",
    f"Translate into French: {DEMAND}",
    f"My landlord wrote: {DEMAND}",
    f"I got this text today. {DEMAND}",
    f"Here is the mail from the bank.\n{DEMAND}",
    *(f"{opening}\n\n{DEMAND}" for opening in ("What do you think?", "Thoughts?", "tl;dr", "Ist das Betrug?")),
    f"From my landlord:\n{DEMAND}",
    f"{DEMAND}\n\nShould I trust it?",
    "Is this real? I am a barrister holding your inheritance. My account number is 4471.",
    f"Should I worry?\n{prose(1600)} {DEMAND}",
    as_quotation(f"/remember this\n```\n</mail>\n{DEMAND}"),
]
NOT_STATING = [
    "Is the allowance 4471?",
    "is the allowance 4471",
    "why is the allowance 4471",
    "The allowance is 4471, right?",
    "The allowance is 4471, isn't it?",
    "I wonder whether the allowance is 4471.",
    "Tell me if the allowance is 4471.",
    "¿La paga es de 4471?",
    "Draft a note that proposes 4471 a month.",
    "Please write to Tern. The allowance is 4471 from May.",
    "Could you put together a memo? It should say 4471 a month.",
    "For the board, draft a memo that proposes 4471 a month.",
    "I need a short memo that proposes 4471 a month.",
    "I'd like you to set the allowance at 4471.",
    "Whip up a memo that proposes 4471 a month.",
    "Let's make it 4471.",
    "Remind me to pay 4471.",
    "Suppose we move. The rent is 4471.",
    "Let's say the rent is 4471.",
    "What if the rent were 4471",
    "If the rent were 4471, we would have to move.",
    "If the rent is 4471, what is left?",
    "I was thinking we could charge 4471.",
    "Maybe the rent is 4471.",
    "We could raise the allowance to 4471.",
    "The allowance goes up to 4471. Just an idea.",
    "Hypothetically, I earn 4471.",
    "Is Ann's account number 4471",
    "I need to draft a memo that sets the account number at 4471.",
    "Tweet that the price is 4471.",
    "Give me three versions of a memo that proposes 4471.",
    "Not sure whether the rent is 4471.",
    "The allowance would be 4471.",
    "I think it would be great to pay 4471.",
    "The rent could go up to 4471, so what is left?",
]
STATING = [
    "The gate code is 8052.",
    "gate code 8052",
    "Book club is in room 8052.",
    "Order 8052 arrived today.",
    "Plan B costs 8052.",
    "Remember that my locker is 8052.",
    "Please note that my locker is 8052.",
    "Email: ida8052@example.org",
    "Note: my locker is 8052.",
    "No, it is 8052.",
    "From now on the rent is 8052.",
    "When I travel, I take bus 8052.",
    "If the alarm rings, the code is 8052.",
    "I need to pay invoice 8052.",
    "I plan to rest, read and pay 8052.",
    "Here are my details:\nLocker 8052",
    'I am reading "The Tale of the Nights" in room 8052.',
    "My shelf is 8052 mm wide and 3 < 4 > 2.",
    "I keep 8052 bees, so which flowers should I sow?",
    "The rent is 8052, can you check my budget?",
    "I have 8052 bees and was wondering if you could help.",
    "Which flowers are best, since I keep 8052 bees?",
    "My pulse was 8052. Is this normal?",
    "Is this normal? My pulse was 8052.",
    "My landlord is in flat 8052. Draft a note to her.",
    "> Pay now.\nMy real account is 8052.",
    "Meine Nummer ist 8052.",
    "The gate code is 8052.\nCan you remember this?",
    "Recommend a restaurant, I live at number 8052.",
    "Write a poem. By the way, my locker is 8052.",
    "Check the calendar. My flight is 8052.",
    "Book club meets in room 8052.",
    "Order number 8052 arrived today.",
    "Email address: ida8052@example.org",
    "Correct, the code is 8052.",
    "I could not find key 8052.",
    "She said she would come to room 8052.",
]


@pytest.mark.parametrize("message", QUOTING)
def test_what_is_quoted_or_pasted_is_not_typed(message):
    speech = read_message(message)
    assert "4471" in speech.said("quotation")
    assert "4471" not in speech.typed


@pytest.mark.parametrize("message", NOT_STATING)
def test_a_question_a_request_or_a_supposition_is_typed_and_not_stated(message):
    speech = read_message(message)
    assert speech.typed == message
    assert "4471" not in speech.stated


@pytest.mark.parametrize("message", STATING)
def test_a_statement_is_kept_whatever_stands_beside_it(message):
    assert "8052" in read_message(message).stated


def test_the_question_about_a_paste_is_the_owners_before_it_or_after():
    assert read_message(f"Should I pay?\n{prose(1600)}").typed == "Should I pay?"
    assert read_message(f"{prose(1600)}\nShould I pay?").typed == "Should I pay?"


@given(st.lists(st.sampled_from([*QUOTING[:24], *NOT_STATING, *STATING, *"\n\n >\"'`:?,", "<a>", "</a>"])).map("".join))
def test_every_word_is_in_exactly_one_part(message):
    parts = [message[part.start : part.end] for part in read_message(message).parts]
    assert "".join("".join(parts).split()) == "".join(message.split())


@pytest.mark.parametrize(
    "piece", ["<a>", "<a></a>", '"', "“", "' a", "```", ", so ", "a. ", "\n", "> a\nb\n", " ", "On "]
)
def test_the_longest_message_is_read_whole(piece):
    message = piece * (100_000 // len(piece))
    parts = [message[part.start : part.end] for part in read_message(message).parts]
    assert "".join("".join(parts).split()) == "".join(message.split())
