"""BM25 over the patterns, in SQLite's FTS5."""

from collections.abc import Collection

from stillhouse.store.database import AMONG, Database, as_list
from stillhouse.text.words import STOP_WORDS, search_terms

MAX_QUERY_TERMS = 8


class Keywords:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, number: int, text: str) -> None:
        terms = search_terms(text, single_characters=True)
        self._database.insert("keywords", rowid=number, terms=" ".join(terms))
        self._database.execute_many(
            "INSERT INTO term_counts VALUES (?, 1) ON CONFLICT DO UPDATE SET patterns = patterns + 1",
            [(term,) for term in set(terms)],
        )

    def rebuild(self) -> None:
        """The index keeps no text, and so cannot be told to forget one."""
        self._database.execute("INSERT INTO keywords (keywords) VALUES ('delete-all')")
        self._database.execute("DELETE FROM term_counts")
        for number, text in self._database.rows("SELECT number, text FROM patterns WHERE text != ''"):
            self.add(number, text)

    def best(self, query: str, limit: int, among: Collection[int] | None = None) -> dict[int, float]:
        """BM25 scores by pattern number, best first: of the live patterns, or of those in `among`."""
        terms = self._terms(query)
        if not terms:
            return {}
        # Terms hold only letters and digits, and are quoted, so nothing that is typed can be FTS syntax.
        match = " OR ".join(f'"{term}"' for term in terms)
        if among is not None:
            return self._ranked(match, limit, f"+rowid {AMONG}", as_list(among))
        # Looking up the state of every match costs as much as ranking it, and the best are usually live.
        best = self._ranked(match, limit * 2, "1")
        sql = "SELECT pattern FROM json_each(?) CROSS JOIN standing ON pattern = value WHERE state = 'live' LIMIT ?"
        live = self._database.column(sql, as_list(best), limit)
        if len(live) == limit or len(best) < limit * 2:
            return {number: best[number] for number in live}
        return self._ranked(match, limit, "(SELECT state FROM standing WHERE pattern = keywords.rowid) = 'live'")

    def with_phrase(self, phrase: str) -> list[int]:
        terms = " ".join(search_terms(phrase, single_characters=False))
        return self._database.column("SELECT rowid FROM keywords WHERE keywords MATCH ?", f'"{terms}"')

    def _ranked(self, match: str, limit: int, scope: str, *parameters: object) -> dict[int, float]:
        rows = self._database.rows(
            f"SELECT rowid, -bm25(keywords) AS score FROM keywords WHERE keywords MATCH ? AND {scope} "
            "ORDER BY score DESC, rowid LIMIT ?",
            *(match, *parameters, limit),
        )
        return {number: score for number, score in rows}

    def _terms(self, query: str) -> list[str]:
        typed = list(dict.fromkeys(search_terms(query, single_characters=False)))
        terms = [term for term in typed if term not in STOP_WORDS] or typed
        if len(terms) <= MAX_QUERY_TERMS:
            return terms
        # A long query is searched by its rarest terms: the common ones cost the most time and tell the least.
        return self._database.column(
            f"SELECT term FROM term_counts WHERE term {AMONG} ORDER BY patterns, term LIMIT ?",
            as_list(terms),
            MAX_QUERY_TERMS,
        )
