"""BM25 over patterns or excerpts, in SQLite's FTS5. The index keeps no text."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice

from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.text.english import STOP_WORDS
from stillhouse.text.words import search_terms

MAX_QUERY_TERMS = 8
COMMON = 200  # A long query's terms are counted up to here.
EVERYWHERE = 2000  # A term with so many matches adds to a text's score, but is no reason to score it.
MOST_CODES = 3

_CODE = re.compile(r"\b[a-z\d]++(?:[-_/.][a-z\d]++)*+")
_LONG_WORD = re.compile(r"\b[A-Za-z][a-z]{5,20}\b")


class Keywords:
    def __init__(self, database: Database, table: str) -> None:
        self._database = database
        self._table = table

    def add(self, number: int, text: str) -> None:
        self._database.execute(f"INSERT INTO {self._table} (rowid, terms) VALUES (?, ?)", number, _indexed(text))

    def remove(self, number: int, text: str) -> None:
        """`text` has to be what was added."""
        sql = f"INSERT INTO {self._table} ({self._table}, rowid, terms) VALUES ('delete', ?, ?)"
        self._database.execute(sql, number, _indexed(text))

    def rebuild(self, texts: Iterable[tuple[int, str]]) -> None:
        self._database.execute(f"INSERT INTO {self._table} ({self._table}) VALUES ('delete-all')")
        for number, text in texts:
            self.add(number, text)

    def with_phrase(self, phrase: str) -> list[int]:
        terms = " ".join(search_terms(phrase, single_characters=False))
        return self._database.column(f"SELECT rowid FROM {self._table}(?)", f'"{terms}"')

    def naming(self, phrase: str, limit: int) -> dict[int, float]:
        """The best of those that have it, unless it is everywhere."""
        match = f'"{" ".join(search_terms(phrase, single_characters=False))}"'
        return self.ranked(match, limit) if self._matches([match], COMMON)[match] < COMMON else {}

    def match_for(self, query: str) -> str:
        typed = list(dict.fromkeys(search_terms(query, single_characters=False)))
        # Terms hold only letters and digits, and are quoted, so nothing that is typed can be FTS syntax.
        terms = [f'"{term}"' for term in [term for term in typed if term not in STOP_WORDS] or typed]
        if len(terms) > MAX_QUERY_TERMS:
            # A long query is searched by its rarest terms: the common ones cost the most time and tell the least.
            matches = self._matches(terms, COMMON)
            terms = sorted(filter(matches.get, terms), key=lambda term: (matches[term], -len(term)))[:MAX_QUERY_TERMS]
        return " OR ".join(dict.fromkeys([*terms, *(f'"{spelling}"' for spelling in _other_spellings(query))]))

    def respelt(self, text: str) -> str:
        """Each long word that no text has, as the commonest one that is a slip of the finger away."""

        def respell(word: re.Match[str]) -> str:
            typed = f'"{word[0]}"'
            if self._matches([typed], 1)[typed]:
                return word[0]
            matches = self._matches([f'"{spelling}"' for spelling in _slips_from(word[0])], COMMON)
            return max(filter(matches.get, matches), key=matches.__getitem__, default=typed).strip('"')

        return _LONG_WORD.sub(respell, text, MAX_QUERY_TERMS)

    def ranked(self, match: str, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        """BM25 scores by number, best first."""
        if not match:
            return {}
        scope, parameters = self._scope(match, limit) if among is None else (f"+rowid {AMONG}", [as_list(among)])
        rows = self._database.rows(
            f"SELECT rowid, -bm25({self._table}) AS score FROM {self._table}(?) WHERE {scope} "
            "ORDER BY score DESC, rowid LIMIT ?",
            *(match, *parameters, limit),
        )
        return {number: score for number, score in rows}

    def _scope(self, match: str, limit: int) -> tuple[str, list[str]]:
        """Scoring takes most of a search's time. So only texts with a rarer term are scored, if there are enough."""
        matches = self._matches(match.split(" OR "), EVERYWHERE)
        rarer = {term: count for term, count in matches.items() if count < EVERYWHERE}
        if rarer == matches or max(rarer.values(), default=0) < limit:
            return "1", []
        return f"+rowid IN (SELECT rowid FROM {self._table}(?))", [" OR ".join(rarer)]

    def _matches(self, terms: list[str], most: int) -> dict[str, int]:
        counting = f"SELECT count(*) FROM (SELECT 1 FROM {self._table}(value) LIMIT {most})"
        rows = self._database.rows(f"SELECT value, ({counting}) FROM json_each(?)", as_list(terms))
        return {term: count for term, count in rows}


class PatternKeywords:
    """The live patterns have an index to themselves, so that the years of faded ones cost a search nothing."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.all = Keywords(database, "keywords")
        self._live = Keywords(database, "live_keywords")

    def best(self, query: str, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        """Of the live patterns, or of those in `among`."""
        index = self._live if among is None else self.all
        return index.ranked(index.match_for(query), limit, among)

    def set_live(self, number: int, is_live: bool) -> None:
        """Only when that has changed."""
        text = self._database.value("SELECT text FROM patterns WHERE number = ?", number)
        if text:  # An erased one has been taken out already.
            (self._live.add if is_live else self._live.remove)(number, text)

    def rebuild(self) -> None:
        sql = "SELECT number, text FROM patterns JOIN standing ON pattern = number WHERE text != ''"
        self.all.rebuild(self._database.execute(sql))
        self._live.rebuild(self._database.execute(f"{sql} AND state = 'live'"))


def _other_spellings(query: str) -> Iterator[str]:
    """A code is written both with hyphens and without: KX-4431-B and KX4431B."""
    codes = (code for code in _CODE.findall(query.lower()) if re.search("[a-z]", code) and re.search(r"\d\d", code))
    for code in islice(codes, MOST_CODES):
        runs = re.findall(r"[a-z]+|\d+", code)
        yield from ("".join(runs), " ".join(runs))


def _slips_from(word: str) -> Iterator[str]:
    """Two letters swapped, or one doubled or not. Any other change too often gives another word."""
    for at in range(1, len(word) - 1):
        before, first, second, after = word[:at], word[at], word[at + 1], word[at + 2 :]
        yield before + first + after if first == second else before + second + first + after
        yield before + first + first + second + after


def _indexed(text: str) -> str:
    is_plain = text.isascii() and text.replace("\n", "").isprintable()  # SQLite splits that as we would, and faster.
    return text if is_plain else " ".join(search_terms(text, single_characters=True))
