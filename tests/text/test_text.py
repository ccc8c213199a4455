import pytest
from hypothesis import given
from hypothesis import strategies as st

from stillhouse.llm.fence import Fence
from stillhouse.memory.episode import without
from stillhouse.text.clean import inert
from stillhouse.text.diffing import word_diff
from stillhouse.text.hazards import has_link, has_secret
from stillhouse.text.sentences import divide, whole_sentences

SPANS = st.tuples(st.integers(0, 30), st.integers(0, 30)).map(sorted)


@given(st.text(alphabet="ab .。\n"), st.integers(1, 20))
def test_dividing_loses_nothing_and_keeps_to_the_limit(text, limit):
    parts = divide(text, limit)
    assert "".join(parts) == text
    assert all(0 < len(part) <= limit for part in parts)


@given(st.lists(SPANS))
def test_unread_spans_are_exactly_what_was_not_read(read):
    unread = [(0, 30)]
    for span in read:
        unread = without(unread, span)
    assert [n for span in unread for n in range(*span)] == [
        n for n in range(30) if not any(a <= n < b for a, b in read)
    ]


@given(st.lists(st.sampled_from(["<", "|", ">", "/", "\u200b", "im_end", "<|im_end|>", "</s>", Fence("x").tag])))
def test_no_arrangement_of_fragments_leaves_a_live_token_inside_a_fence(fragments):
    fence = Fence("x")
    inside = fence.around("".join(fragments)).split("\n")[1]
    assert not [token for token in ("<|", "</s>", f"</{fence.tag}>") if token in inside]


def test_an_abbreviation_or_a_decimal_point_ends_no_sentence():
    assert whole_sentences("Use oil. Add 2.5 spoons, e.g. of hone", 100) == "Use oil."


def test_terminal_escapes_are_spelled_out():
    assert inert("a\x1b[2J\x9b\u202eb\r\n") == "a\\x1b[2J\\x9b\\u202eb\\r\n"


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "Q7" * 8,
        "moltbook_sk_" + "x7Yq-" * 6,
        "moltbook_" + "f3a9" * 8,
        "Authorization: Bearer " + "ab12" * 6,
        "password = hunter2hunter2",
        "-----BEGIN OPENSSH PRIVATE KEY-----",
        "redis://:open-sesame@queue:6379",
        "Zk3" * 10,
    ],
)
def test_secrets_are_found_by_shape(text):
    assert has_secret(f"Note that {text} works.")


@pytest.mark.parametrize(
    "text",
    [
        "The secret is patience.",
        "A token is 4 characters on average.",
        "The API key is base64-encoded.",
        "Commit " + "3f9a" * 10 + " broke it.",
        "AbstractSingletonProxyFactoryBean2 is slow.",
        "Use risk-adjusted-return-on-capital figures.",
    ],
)
def test_ordinary_words_are_no_secret(text):
    assert not has_secret(text)


@pytest.mark.parametrize(
    "text", ["www.shop.test", "shop.example", "ｈｔｔｐ://x", "get.rich/now", "![a](b)", "a[.]com"]
)
def test_links_are_found_in_disguise(text):
    assert has_link(f"Go to {text} today.")


_EDITED = st.lists(st.sampled_from(["the ", "cat ", "tide", ".", "\n", "\r", "  ", "猫", "é", "<"]), max_size=40).map(
    "".join
)


@given(_EDITED, _EDITED)
def test_a_word_diff_hides_nothing_of_either_text(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for change, text in pieces if change != "added") == before
    assert "".join(text for change, text in pieces if change != "removed") == after


@pytest.mark.parametrize(
    ("before", "after", "changed"),
    [
        ("Ask first.\nThen advise.\n", "Ask twice first.\nThen advise.\n", [("added", " twice")]),
        ("वह पढ़ता है", "वह पढ़ती है", [("removed", " पढ़ता"), ("added", " पढ़ती")]),
        ("猫が好きです", "犬が好きです", [("removed", "猫"), ("added", "犬")]),
        ("Feed the cat.", "Walk the dog.", [("removed", "Feed the cat"), ("added", "Walk the dog")]),
    ],
)
def test_a_word_diff_marks_only_what_changed(before, after, changed):
    assert [piece for piece in word_diff(before, after) if piece.change != "same"] == changed
