"""The parsers, on input that nobody meant to write. STILLHOUSE_FUZZ_EXAMPLES=5000 makes a long run of it."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import get_args
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pydantic import BaseModel

from stand_ins.samples import skill_file
from stillhouse.errors import BadInput, StillhouseError
from stillhouse.importing import ImportReport, Speaker, items_in, json_files
from stillhouse.importing.episodes import arrival_of
from stillhouse.importing.files import on_disk
from stillhouse.importing.finding import Format, Input
from stillhouse.importing.parts import in_parts
from stillhouse.importing.readers.items import Document
from stillhouse.importing.records import RecordReader
from stillhouse.llm.prompts import Prompts, fill, slots_in
from stillhouse.llm.schema import InvalidReply, parse_reply
from stillhouse.memory.episode import Episode, Passage
from stillhouse.memory.log import EpisodeLog, Head
from stillhouse.persona.constitution import clauses_of
from stillhouse.persona.persona import Persona
from stillhouse.persona.recipes import Recipe
from stillhouse.persona.rules import Check, Rule
from stillhouse.search.seeds import parse_seed
from stillhouse.store.packaged import Copy
from stillhouse.store.records import canonical, stamp
from stillhouse.store.settings import Settings, parse_settings, settings_file
from stillhouse.text.diffing import word_diff
from stillhouse.text.front_matter import split_front_matter, with_front_matter
from stillhouse.text.hazards import hazard_in
from stillhouse.text.sentences import divide, excerpt, sentences, whole_sentences
from stillhouse.text.words import runs_of, search_terms, word_count, words
from stillhouse_moltbook import shapes
from stillhouse_moltbook.garble import NUMBERS, VOCABULARY, legible
from stillhouse_moltbook.ledger import Lane
from stillhouse_moltbook.puzzle import read_puzzle
from stillhouse_moltbook.refusals import Answer

EXAMPLES = int(os.environ.get("STILLHOUSE_FUZZ_EXAMPLES", 25))
NOW = datetime(2026, 3, 20, 12, tzinfo=UTC)
UUID = "0" * 8 + "-0000" * 3 + "-" + "0" * 12


def fuzz(*strategies):
    tuned = settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck))
    return lambda test: tuned(given(*strategies)(test))


def one_of(*choices):
    return st.sampled_from(choices)


def soup(*fragments, between="", most=25):
    """Mostly a grammar's own pieces, since random characters seldom get past a parser's first line."""
    piece = one_of(*fragments, *[None] * (len(fragments) // 8 + 1))
    return st.lists(piece.flatmap(lambda it: st.text(max_size=3) if it is None else st.just(it)), max_size=most).map(
        between.join
    )


def json_of(keys, leaves):
    return st.recursive(
        leaves, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=5), max_leaves=8
    )


PROSE = soup(
    *" \n\t.!?…。\"')*-#:,\x85\u2028\u200b猫ก🙂ßİ²", "\n\n", "e.g.", "tide", "Cat", "2.5", "पढ़ता", "---", " #", ": "
)
MARKDOWN = soup(
    *"\n\n\n \t-*#=", "\n\n", "# Care", "- ", "1. ", "---", "===", "<!--", "-->", "Be kind.", "Ask.", "\x0c"
)

BOMB = "[&n0 {a: b}, " + ", ".join(f"&n{n + 1} {{<<: [*n{n}, *n{n}], k{n}: *n{n}}}" for n in range(14)) + "]"
_TAGS = ["int", "float", "bool", "null", "timestamp", "binary", "set", "omap", "pairs", "map", "seq", "str", "merge"]
_YAML_VALUE = st.tuples(
    one_of(*[""] * 20, "&a ", "&b ", "! ", "!x ", "!!python/name:os.getcwd ", *(f"!!{tag} " for tag in _TAGS)),
    one_of(
        *("", "x", "''", "1", "-1", "0x_", "1e999", ".nan", "yes", "~", "=", "2026-13-45", "2026-01-01 0:00:00+99"),
        *("*a", "[*a]", "{check: *a}", "{<<: *a}", "{[a]: b}", "[a, 1]", "{max_words: 3}", "{1: 2}", "constitution"),
        *('"\\ud800"', '"\\UFFFFFFFF"', "9" * 5000, "0x" + "f" * 5000, "1:" * 200 + "1.0", "[" * 50 + "]" * 50, BOMB),
        *("[{do: reflect, text: '{{x}}'}]", "[{do: reflect}]", "[x]", "a: b", "a #b", "|\n  a", '"a" b'),
    )
    | soup(*"[]{}:,&*!|>?-'\"#% \n\ta1", most=8),
).map("".join)
_YAML_NAME = one_of(
    *("name", "description", "check", "skills", "steps", "parameters", "strictness", "draws_on", "<<", "1", "? [a]\n"),
    *("  max_words", "  banned_phrase", "- do", "  text", '"\\ud800"'),
)
_YAML_LINES = st.lists(st.tuples(_YAML_NAME, _YAML_VALUE).map(": ".join), max_size=3).map("\n".join)
_SOUND_START = one_of("", "name: x\ndescription: d\n", "description: d\nsteps: [{do: reflect}]\n", "check:\n")
DOCUMENTS = st.builds("---\n{}{}\n---\n{}".format, _SOUND_START, _YAML_LINES, st.just("Text.") | MARKDOWN)


@fuzz(DOCUMENTS)
def test_front_matter_is_split_off_or_refused_in_our_own_words(text):
    try:
        fields, body = split_front_matter(text)
    except ValueError as error:
        assert re.match("its? ", str(error))
    else:
        assert text.endswith(body)
        assert len(repr(fields)) < 100_000


@fuzz(
    st.dictionaries(one_of("description", "skills", "check"), json_of(one_of("do", "text"), PROSE)), DOCUMENTS | PROSE
)
def test_front_matter_reads_back_as_it_was_written(fields, body):
    found, below = split_front_matter(with_front_matter(fields, body))
    assert (found, below.strip()) == (fields, body.strip())


@fuzz(one_of("rules/x.md", "skills/x/SKILL.md", "recipes/x.md", "constitution/x.md", "goals.md"), DOCUMENTS, PROSE)
def test_a_broken_file_is_named_and_the_rest_of_the_persona_loads(path, text, draft):
    sound = {"identity.md": "I am.", "skills/bake/SKILL.md": skill_file("bake", "Use when baking.")}
    persona = Persona.of(sound | {path: text})
    assert (persona.identity, persona.skills[0].name) == ("I am.", "bake")
    assert persona.problems.keys() <= {path}
    assert canonical([persona.problems, persona.rules, persona.skills, persona.recipes, persona.clauses])
    for rule in persona.rules:
        assert Rule.parse("x", rule.markdown()) == rule
    for recipe in persona.recipes:
        assert Recipe.parse("x", recipe.markdown()) == recipe
        assert len(recipe.filled(draft)) == len(recipe.steps)


@fuzz(MARKDOWN)
def test_a_clause_is_the_text_at_its_span_and_removing_it_spares_the_others(file):
    clauses = clauses_of("x.md", file)
    for clause in clauses:
        assert clause.rewritten(file, clause.text) == file
        rest = clause.removed(file) or ""
        assert all(other.text.strip() in rest for other in clauses if other is not clause)


@fuzz(PROSE.filter(str.strip), PROSE)
def test_a_phrase_is_either_said_or_lacking(phrase, draft):
    check = Check(required_phrase=phrase, banned_phrase=phrase)
    assert len(list(check.breaches(draft))) == 1
    assert next(check.breaches(f"{draft}\n{phrase}")).startswith("says")


@fuzz(DOCUMENTS, MARKDOWN)
def test_a_views_seed_has_parts_or_its_file_is_named(text, constitution):
    try:
        seed = parse_seed(Path("views/x.md"), text, constitution)
    except BadInput as error:
        assert str(error).startswith("views/x.md")
    else:
        assert seed.parts and all(seed.parts) and 0 <= seed.strictness <= 20


@fuzz(PROSE, st.integers(1, 30))
def test_cutting_into_sentences_loses_and_invents_nothing(text, limit):
    parts, whole = divide(text, limit), whole_sentences(text, limit)
    assert "".join(parts) == text and all(0 < len(part) <= limit for part in parts)
    assert "".join("".join(sentences(text)).split()) == "".join(text.split())
    assert text[:limit].startswith(whole)
    assert text[:limit].startswith(excerpt(text, limit).removesuffix(" […]"))


@fuzz(PROSE | st.text(), st.integers(1, 4))
def test_words_hold_nothing_that_a_search_could_take_for_syntax(text, length):
    found = words(text)
    assert not re.search(r"[\s\"*():^\x00]", "".join(found + search_terms(text, single_characters=True)))
    assert words(text.replace("", "\u200b")) == found
    runs = list(runs_of(found, length))
    assert bool(runs) == (word_count(found) >= length)
    assert all(length <= word_count(run) < length + 1 for run in runs)


@fuzz(PROSE, PROSE)
def test_a_word_diff_spells_both_texts(before, after):
    pieces = word_diff(before, after)
    assert "".join(text for change, text in pieces if change != "added") == before
    assert "".join(text for change, text in pieces if change != "removed") == after


@fuzz(PROSE, one_of("<|im_end|>", "[INST]", "AKIA" + "Q7" * 8, "token = hunter2hunter2", "https://a.test"), st.data())
def test_no_surrounding_text_or_invisible_character_hides_a_hazard(text, hazard, data):
    cut, hidden = data.draw(st.integers(0, len(hazard))), data.draw(one_of(*"\x00\xad\u200b\u200d\u2060\ufe0f\u202e"))
    assert hazard_in(f"{text} {hazard[:cut]}{hidden}{hazard[cut:]} {text}", outside=True)


class Reply(BaseModel):
    answer: str
    score: float = 0


_REPLY_PIECES = ('{"answer": "a"}', '{"answer":', '"score":', "<think>", "</think>", "```json", "NaN", '"\\ud800"')


@fuzz(soup(*'{}[]",: \n\\', *_REPLY_PIECES, "9" * 5000, '{"a":' * 2000, "1e999", "\ud800"))
def test_a_reply_is_read_or_called_invalid(content):
    try:
        reply = parse_reply(content, Reply)
    except InvalidReply as error:
        assert 0 < len(str(error)) < 200
    else:
        assert parse_reply(canonical(reply).decode(), Reply).answer == reply.answer


@fuzz(soup(*'{}" \n', *_REPLY_PIECES), one_of("", "Sure!\n", "```json\n", "<think>Hm {</think>"), one_of("", "\n```"))
def test_an_answer_is_found_whatever_it_says_and_whatever_surrounds_it(answer, before, after):
    assert parse_reply(before + json.dumps({"answer": answer}) + after, Reply).answer == answer


TEMPLATES = soup(*'{} \n"\\', "{{", "}}", "{{a}}", "{{ b }}", "a", "\\1")


@fuzz(TEMPLATES, TEMPLATES)
def test_a_prompt_in_force_can_be_filled_and_a_value_stays_text(edited, value):
    copy = Copy(
        name="prompts/x.md", path=Path("x.md"), packaged="{{a}} {{b}}", edited=edited, upgraded=False, in_place=False
    )
    prompts = Prompts.resolve([copy])
    assert bool(prompts.errors) == (slots_in(edited) != {"a", "b"})
    assert f"<{value}>" in fill(prompts.texts["x"], a=f"<{value}>", b="")


_SETTING = one_of(*(f"{name}.{key}" for name, table in Settings() for key in type(table).model_fields), "model", "x.y")
_TOML_VALUE = one_of(
    *("1", "-1", "0.5", "nan", "inf", "true", '""', '"x"', '"\\u0000"', '"\\u007f"', '["a"]', "[[1]]", "{a = 1}"),
    *("2026-01-01", "00:00:00", "9" * 30, "9" * 5000, "0x" + "f" * 5000, "[" * 2000, '"🙂"'),
) | soup(*"[]{}=.,\"'#\\ \n1a", most=6)


@fuzz(st.lists(st.tuples(_SETTING, _TOML_VALUE).map(" = ".join), max_size=2).map("\n".join))
def test_settings_are_read_or_their_file_is_named(text):
    try:
        found = parse_settings(text, Path("stillhouse.toml"), {})
    except BadInput as error:
        assert str(error).startswith("stillhouse.toml")
    else:
        assert parse_settings(settings_file(found), Path("stillhouse.toml"), {}) == found


_DAMAGE = one_of(b"", b"\n", b"\0", b"\xff", b'"', b"9", b"9" * 5000, b"[" * 500, b"\\ud800", b"e999") | st.binary()


@fuzz(PROSE, st.integers(0, 999), st.integers(0, 3), _DAMAGE)
def test_damage_to_the_log_never_passes_for_a_record_nor_harms_the_one_before(tmp_path, text, place, cut, damage):
    log, passages = EpisodeLog(tmp_path), [Passage(role="text", voice="own", text=text)]
    for path in tmp_path.iterdir():
        path.unlink()
    episodes = [Episode(kind=kind, source_type="own", passages=passages) for kind in "ab"]
    first, second = log.append(Head(), episodes, NOW)
    place %= len(second.content)
    log.files()[0].write_bytes(first.content + second.content[:place] + damage + second.content[place + cut :])
    log.repair()
    assert log.find(first.file, 0, first.entry.hash) == first.entry
    with suppress(StillhouseError):  # The damage may have raised the format's number.
        assert [line.entry for line in log.after(Head())] in ([first.entry], [first.entry, second.entry])


_TIMES = ("0001-01-01T00:00:00+23:59", "9999-12-31T23:59:59-23:59", "9999-12-31", "2026-03-20T12:30:00Z")
_DATES = soup(
    "Mon,", "1", "Jan", "2026", "9" * 30, "0:0", "1.2.3.4", "GMT", "+9999", "-", ",", ":", between=" ", most=7
)
_LEAVES = (
    one_of(None, True, 0, -1, 10**400, 1e308, float("nan"), float("inf"), "", "04", "9" * 15, UUID, UUID, *_TIMES)
    | _DATES
    | st.text(max_size=5)
)
_FIELDS = one_of(
    *("id", "parent_id", "author", "name", "submolt", "content", "upvotes", "is_spam", "created_at", "replies"),
    *("code", "expires_at", "post_id"),
)
_ITEMS = st.dictionaries(_FIELDS, json_of(_FIELDS, _LEAVES), max_size=4)


@fuzz(_ITEMS)
def test_an_item_with_an_id_is_read_whatever_its_other_fields_hold(item):
    item |= {"id": UUID, "post_id": UUID, "code": "c", "name": "n"}
    for shape in (shapes.Entry, shapes.Challenge, shapes.Notification, shapes.Profile):
        [found] = shapes.many(shape, [None, item, []])
        assert shape.model_validate_json(json.dumps(item)) == found
    entries = list(shapes.flattened([item]))
    assert entries and all(abs(entry.upvotes) <= shapes.LARGEST_COUNT for entry in entries)


_REASONS = soup(
    "suspended", "rate limit", "claim", "9999 weeks " * 50, "1 day", "\x1b", "\n", *_TIMES, between=" ", most=6
)
_REFUSALS = st.dictionaries(
    one_of("message", "error", "hint", "retry_after_seconds", "retry_after_minutes", "reset_at", "daily_remaining"),
    _REASONS | json_of(_FIELDS, _LEAVES),
)
_HEADERS = st.dictionaries(one_of("retry-after", "x-ratelimit-reset", "x-ratelimit-remaining"), _LEAVES.map(str))


@fuzz(one_of(400, 401, 403, 429), _HEADERS, _REFUSALS, one_of(*get_args(Lane)))
def test_any_refusal_gives_holds_that_end_and_can_be_shown(status, headers, body, lane):
    answer = Answer(status, headers, body, NOW)
    holds = answer.holds(lane)
    assert holds or status not in (401, 429)
    assert all(hold.until > NOW for hold in holds)
    for hold in holds + answer.exhaustion(lane):
        assert hold.detail.isprintable() and len(hold.detail) <= 300
        assert hold.cause == "suspended" or hold.until <= NOW + timedelta(days=3)


_STORY_WORDS = one_of(*sorted(VOCABULARY)) | one_of(*NUMBERS, "point", "and a half", "hundred", "thousand")
_STORY_MARKS = one_of(*"+-*/%.×²½٣", "0", "7", "1.5", "1,000", "1.2.3", "9" * 99) | st.text(max_size=3)


@fuzz(st.lists(_STORY_WORDS | _STORY_MARKS, max_size=14), one_of(" ", " ", "", "-"))
def test_any_challenge_gives_a_well_formed_answer_or_none(pieces, between):
    solution = read_puzzle(text := between.join(pieces))
    assert solution is None or re.fullmatch(r"-?\d+\.\d\d", solution.answer)
    assert re.fullmatch(r"[a-z0-9 .+*/-]*", legible(text))


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        ("a: !!bool maybe", "not valid YAML"),
        ("a: !!timestamp soon", "not valid YAML"),
        ("a: " + "1:" * 200 + "1.0", "not valid YAML"),
        ("check: &a {check: *a}", "nests too deeply"),
        (f"check: {BOMB}", "repeats too much"),
        ("check: {max_words: 0x" + "f" * 5000 + "}", "number that is too long"),
    ],
    ids=["bool", "timestamp", "base 60", "loop", "bomb", "number"],
)
def test_odd_yaml_costs_only_its_own_file(line, problem):
    assert problem in Persona.of({"rules/x.md": f"---\n{line}\n---\nText."}).problems["rules/x.md"]


def test_an_alias_a_remark_and_extra_spaces_mean_what_yaml_says():
    text = "---\na:  'b: c'\nsteps:  # Note: two\n- &s {do: reflect}\n- *s\n---\n"
    assert split_front_matter(text)[0] == {"a": "b: c", "steps": [{"do": "reflect"}] * 2}


def test_a_rules_text_cannot_pass_for_its_front_matter():
    rule = Rule(name="x", text="---\ncheck: {max_words: 1}\n---\nBe brief.")
    assert Rule.parse("x", rule.markdown()) == rule


def test_a_rare_line_break_survives_in_front_matter():
    assert split_front_matter(with_front_matter({"a": "b\x85c"}, ""))[0] == {"a": "b\x85c"}


def test_an_answer_after_chatter_may_mention_a_thinking_tag():
    assert parse_reply('Sure! {"answer": "End with </think>."}', Reply).answer == "End with </think>."


def test_a_web_token_is_found_after_many_false_starts():
    assert hazard_in("eyJ-" * 1000 + ".".join(["eyJabcdefgh"] * 3), outside=False) == "secret"


def test_a_suspension_beyond_the_calendar_is_still_a_suspension():
    holds = Answer(403, {}, {"message": "Suspended for " + "9999 weeks " * 50}, NOW).holds("post")
    assert {hold.until for hold in holds} == {NOW + timedelta(days=3650)}


_FIELD = one_of(*"text author ts date role content messages type data action pattern valid_until distilled".split())  # noqa: SIM905
_LEAF = PROSE | one_of(
    *(None, True, 0, -1, 1e308, 10**30, float("nan"), "user", "assistant", "activity", "comment", "dialogue", "\ud800"),
    *("2026-03-01", "0001-01-01T00:00+23:59", "9999-12-31T23:59-23:59", "31/02/2026", "1 March 2026"),
)
_IMPORTS = st.one_of(
    st.lists(json_of(_FIELD, _LEAF).map(json.dumps), max_size=4).map("\n".join),
    json_of(_FIELD, _LEAF).map(lambda value: json.dumps(value, indent=1)),
    soup(*'[]{}",:\n\r\\;\t|\0 ', '"text"', "text", "role", "content", "date", "user", "1e9", "\ufeff", "- ", "---\n"),
)


@fuzz(one_of(*get_args(Format)), _IMPORTS, one_of("utf-8", "utf-16", "utf-32-be", "cp1252"), st.binary(max_size=3))
def test_any_file_gives_episodes_that_can_be_stored_or_lines_that_are_named(format_, text, encoding, tail):
    report = ImportReport()
    with NamedTemporaryFile() as file:
        file.write(text.encode(encoding, "replace") + tail)
        file.flush()
        item = Input.of(on_disk(Path(file.name)), format_)
        if isinstance(item.how, str):
            episodes = list(RecordReader(Speaker(), (), report, lambda _: False).episodes(item))
        else:
            arrivals = [arrival_of(it, Speaker(), "", "") for it in items_in(item) if isinstance(it, Document)]
            episodes = [part for arrival in arrivals for part in in_parts(arrival.lines, [], arrival.blank)]
    assert all(Episode.model_validate_json(canonical(episode)).id == episode.id for episode in episodes)
    assert all(stamp(episode.occurred_at) for episode in episodes if episode.occurred_at)
    assert all(canonical(problem) and problem.line > 0 for problem in report.problems)


@fuzz(
    st.lists(json_of(_FIELD, PROSE | st.integers(-(10**17), 10**17)), max_size=5), st.integers(1, 40), one_of(None, 2)
)
def test_a_document_reads_the_same_in_chunks_of_any_size(values, chunk, indent):
    with NamedTemporaryFile("w") as file, patch.object(json_files, "CHUNK_CHARACTERS", chunk):
        json.dump(values, file, indent=indent)
        file.flush()
        assert [item.value for item in json_files.read_values(on_disk(Path(file.name)), is_document=True)] == values
