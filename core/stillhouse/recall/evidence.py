"""What recall gives: one type for an excerpt, a pattern, a case, a skill and a recent message."""

from datetime import datetime

from stillhouse.memory.cases import Case
from stillhouse.memory.excerpt import Excerpt, episode_of
from stillhouse.persona.actions import Chosen, Kind, Read
from stillhouse.store.records import Record
from stillhouse.text.clean import one_line
from stillhouse.text.periods import day_of, with_dates

OWNERS_LABEL = "your owner's word"
UNCORROBORATED = "uncorroborated"

_VOICES = {"owner": OWNERS_LABEL, "own": "your own words", "external": "from others, unverified"}


class Evidence(Chosen):
    text: str = ""
    label: str = ""
    """Whose it is and from when, in our own words, so it needs no fence."""
    source: str = ""
    """Its file, or who said it. This and the headings may be an outsider's words."""
    headings: tuple[str, ...] = ()
    header: str = ""
    """Of the table that it is a row of."""
    at: datetime | None = None
    is_dated: bool = True
    """False if only the day of its import is known."""
    authors: tuple[str, ...] = ()
    """The outsiders who touched it."""
    is_owners: bool = False
    """It is from the owner alone, so it is not fenced off."""
    place: tuple[int, int] = (0, 0)
    """Excerpts of one note share the first number, and the second puts them in the note's order."""
    case: Case | None = None

    @classmethod
    def of_excerpt(cls, excerpt: Excerpt, why: str, place: tuple[int, int] = (0, 0)) -> "Evidence":
        logged = excerpt.logged
        episode = logged.episode
        whose = _VOICES["external" if excerpt.is_outside else excerpt.passage.voice]
        how_dated = "" if episode.dated else "last changed " if logged.own_time else "undated, imported "
        text = excerpt.text.removeprefix(excerpt.stretch.header).strip()
        text = with_dates(text, day_of(episode.dated)) if episode.dated else text
        return cls(
            kind="excerpt",
            id=excerpt.id,
            why=why,
            text="\n".join([*excerpt.about, text]),
            label=f"{whose}, {how_dated}{day_of(logged.at)}",
            source=f"{excerpt.whole}, from {', '.join(excerpt.senders)}" if excerpt.senders else excerpt.whole,
            headings=tuple(map(one_line, excerpt.stretch.headings)),
            header=excerpt.stretch.header,
            at=logged.at,
            is_dated=bool(logged.own_time),
            authors=episode.authors,
            is_owners=episode.source_type == "owner",
            place=place,
        )

    @classmethod
    def of_case(cls, case: Case, why: str) -> "Evidence":
        return cls(kind="case", id=case.id, why=why, at=case.at, authors=case.authors, case=case)

    @property
    def origin(self) -> str:
        return " > ".join([self.source, *self.headings])

    @property
    def node(self) -> str:
        """What lineage knows it as."""
        return episode_of(self.id)

    @property
    def in_full(self) -> str:
        return "\n".join(filter(None, [self.origin, self.header, self.text]))

    @property
    def chosen(self) -> Chosen:
        return Chosen(kind=self.kind, id=self.id, why=self.why)

    @property
    def weighed(self) -> "Weighed":
        return Weighed(**dict(self.chosen), origin=self.origin, is_chosen=True)


class Weighed(Chosen):
    """For the owner's eyes: a piece that was chosen, or a near one that was not."""

    origin: str = ""
    is_chosen: bool = False


class Table(Record):
    """One that a question is to be calculated on."""

    sample: Evidence
    """Any one of its rows."""
    header: list[str]
    rows: list[list[str]]
    ids: list[str]
    """Each row's, as an excerpt."""
    question: str = ""
    """Without the words that name the file."""
    is_pointed_at: bool = False
    """Whether the question says that it is about this file."""


class Gathered(Record):
    evidence: list[Evidence] = []
    """Within each kind, the best first."""
    passed_over: list[Weighed] = []
    read: Read | None = None
    """For an answer that should be complete."""
    to_read: list[Evidence] = []
    """Notes that are too many for one prompt, to be read in steps."""
    table: Table | None = None
    is_on_the_subject: bool = False
    """The best note is about what is asked, whether or not it has the answer."""
    is_settled: bool = False
    """The one case gives the very answer that is wanted here."""
    choices: list[str] = []
    """If there are any, the answer must be one of them."""
    idle_rules: list[str] = []
    """Those whose condition this message does not meet."""

    @property
    def is_whole(self) -> bool:
        return self.read is not None

    def of(self, *kinds: Kind) -> list[Evidence]:
        return [item for item in self.evidence if item.kind in kinds]
