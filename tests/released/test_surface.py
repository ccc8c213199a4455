"""A program written against a release works with every later one, or the changelog says how to mend it."""

import re
from typing import Literal

import pytest
import typer
from fastapi import FastAPI
from pydantic import create_model

from stillhouse import __version__
from tests.released import surface


def test_all_that_was_released_still_holds():
    recorded = surface.RECORD.read_text().splitlines()

    problems = surface.broken(recorded, surface.today(), surface.CHANGELOG.read_text())

    assert recorded
    assert not problems, "\n".join(["These changes would break a program written against a release:", *problems])


def test_the_version_is_shown_served_and_the_changelogs_latest(cli, api):
    assert cli("--version").stdout == f"stillhouse {__version__}\n"
    assert api.get(api.base_url.join("/openapi.json")).json()["info"]["version"] == __version__
    assert re.findall(r"(?m)^## (.*)", surface.CHANGELOG.read_text())[0] == __version__


@pytest.mark.parametrize(
    ("changelog", "may_go"),
    [
        ("### Upgrading\n\n| `evolve.calls` | Rename it |", True),
        ("### Upgrading\n\n| `evolve.calls` | |", False),
        ("### Upgrading\n\n| `evolve.top_k` | Use `evolve.calls` |", False),
        ("### Upgrading\n\n| `evolve.call`, `calls` | Rename it |", False),
        ("### Upgrading\n\n### Changed\n\n| `evolve.calls` | Rename it |", False),
    ],
)
def test_a_name_may_go_only_with_its_upgrade_step(changelog, may_go):
    released = ["settings.evolve takes: calls=integer, top_k=integer"]

    problems = surface.broken(released, ["settings.evolve takes: top_k=integer"], changelog)

    assert problems == ([] if may_go else ["settings.evolve takes: calls is gone"])


@pytest.mark.parametrize(
    ("name", "left"),
    [
        ("stillhouse search", ["route POST /ask has", "route POST /ask reply.hits[] gives", "route POST /ask/all has"]),
        ("POST /ask", ["command search takes", "route POST /ask/all has"]),
    ],
)
def test_a_step_covers_all_below_its_name_and_nothing_beside_it(name, left):
    released = [
        "command search takes: --limit=integer",
        "route POST /ask has: id ask",
        "route POST /ask reply.hits[] gives: id=string",
        "route POST /ask/all has: id all",
    ]

    problems = surface.broken(released, [], f"### Upgrading\n| `{name}` | Do without it |")

    assert problems == [f"{heading}: all gone" for heading in left]


def test_recording_removes_no_line(tmp_path):
    surface.record(tmp_path / "surface.txt", ["b has: old"])
    surface.record(tmp_path / "surface.txt", ["a has: new"])

    assert (tmp_path / "surface.txt").read_text() == "a has: new\nb has: old\n"


def command(function):
    app = typer.Typer(add_completion=False)
    app.command()(function)
    return list(surface.command_lines("search", typer.main.get_command(app)))


def test_a_command_may_gain_only_what_is_optional():
    def released(query: str, limit: int = 10): ...
    def with_more(words: str, view: str = "", limit: int = 10): ...
    def without_flag(query: str): ...
    def with_required_flag(query: str, limit: int = typer.Option()): ...
    def with_required_argument(query: str, view: str, limit: int = 10): ...

    def problems(later):
        return surface.broken(command(released), command(later))

    assert problems(with_more) == []
    assert problems(without_flag) == ["search takes: --limit is gone"]
    assert problems(with_required_flag) == ["search requires: --limit is newly required"]
    assert problems(with_required_argument) == ["search requires: #2 is newly required"]


BODY = {"text": (str, ...), "tone": (Literal["dry", "warm"], "dry")}
HIT = {"id": (str, ...), "score": (float, ...)}


def route(path="/ask", body=BODY, hit=HIT, name="Hit"):
    question = create_model("Question", **body)
    answer = create_model("Answer", hits=(list[create_model(name, **hit)], ...))
    api = FastAPI()

    @api.post(path)
    def ask(given: question) -> answer: ...

    return list(surface.route_lines(api.openapi()))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        ({"path": "/answer"}, "has: all gone"),
        ({"hit": {"id": (str, ...)}}, "reply.hits[] gives: score is gone"),
        ({"hit": HIT | {"id": (str | None, ...)}}, "reply.hits[] gives: id=string became null|string"),
        ({"body": BODY | {"author": (str, ...)}}, "body requires: author is newly required"),
        ({"body": BODY | {"tone": (str, ...)}}, "body requires: tone is newly required"),
        ({"body": BODY | {"tone": (Literal["dry"], "dry")}}, 'body takes: tone="dry"|"warm" became "dry"'),
    ],
)
def test_a_broken_route_is_named(change, problem):
    assert f"route POST /ask {problem}" in surface.broken(route(), route(**change))


@pytest.mark.parametrize(
    "change",
    [
        {"name": "Match"},
        {"hit": HIT | {"rank": (int, ...)}},
        {"body": BODY | {"author": (str, "")}},
        {"body": BODY | {"text": (str | None, None)}},
        {"body": BODY | {"tone": (str, "dry")}},
    ],
)
def test_a_route_may_take_and_give_more(change):
    assert surface.broken(route(), route(**change)) == []


def method(function):
    return list(surface.class_lines(type("Agent", (), {"search": function})))


def test_a_method_keeps_its_positions_and_the_properties_of_its_result():
    bare = create_model("Bare", **HIT)

    class Hit(bare):
        @property
        def is_good(self) -> bool: ...

    def released(self, query, *, limit=10) -> list[Hit]: ...
    def with_more(self, query, limit=10, *, view=None) -> list[Hit]: ...
    def reordered(self, limit=10, query="") -> list[Hit]: ...
    def with_required(self, query, *, limit) -> list[Hit]: ...
    def without_property(self, query, *, limit=10) -> list[bare]: ...

    def problems(later):
        return surface.broken(method(released), method(later))

    assert problems(with_more) == []
    assert problems(reordered) == ["python Agent.search takes: #1 query is gone"]
    assert problems(with_required) == ["python Agent.search requires: limit is newly required"]
    assert problems(without_property) == ["python Agent.search()[] has: is_good is gone"]


def test_a_result_may_lose_a_method():
    bare = create_model("Bare", **HIT)

    class Hit(bare):
        def describe(self) -> str: ...

    def released(self) -> Hit: ...
    def without_method(self) -> bare: ...

    assert surface.broken(method(released), method(without_method)) == []
