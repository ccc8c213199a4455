"""What is not worth a model's time: our own words and their echoes, what the owner has not stated, and noise."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from stillhouse.distill.echoes import EchoFinder, blanked
from stillhouse.distill.screening import FEWEST_WORDS
from stillhouse.llm.embedding import Embedder
from stillhouse.memory.episode import Episode, Span
from stillhouse.memory.episodes import Logged, Unread
from stillhouse.memory.memory import Memory
from stillhouse.memory.stated import unstated
from stillhouse.runs.journal import Journal
from stillhouse.search import NOISE, View
from stillhouse.store.records import Record
from stillhouse.text.words import word_count, words

_WRITTEN = ("comment", "reply", "post", "reception", "dialogue")
LONG_EPISODE = 1000
LONG_BENEFIT = 1.0  # A mistake on a long episode loses more, so it must score that much higher.


class NoiseGate(Record):
    key: str
    """It changes with any seed and with the embedder. Noise that another key set aside is scored again."""
    views: list[View]
    """Empty if the gate is switched off."""


class Sifted(Record):
    at: datetime
    gate: str
    blanks: dict[str, list[Span]]
    """What the model is not shown."""
    emptied: dict[str, int]
    """The episodes that hold nothing else, with their lengths."""
    noise: dict[str, float]
    readmitted: list[str]
    counts: dict[str, int]

    def apply(self, memory: Memory) -> Counter[str]:
        for episode, characters in self.emptied.items():
            memory.episodes.set_read(episode, [(0, characters)])
        memory.noise.set_aside(self.noise, self.gate, self.at)
        memory.noise.readmit(self.readmitted, self.at)
        return Counter(self.counts)


class _Echoes(Record):
    spans: dict[str, list[Span]]


def _own_texts(episode: Episode) -> Iterator[Span]:
    """What it wrote to someone, and the owner's verdict on that. `corrections` reads those together."""
    is_a_verdict = episode.kind == "feedback" and episode.details.get("answer", "").startswith("out-")
    is_to_someone = episode.kind in _WRITTEN and episode.source_type == "mixed"
    start = 0
    for passage in episode.passages:
        if is_a_verdict or (is_to_someone and passage.voice != "external"):
            yield start, start + len(passage.text)
        start += len(passage.text)


def sift(
    inputs: Sequence[Unread],
    episodes: Mapping[str, Logged],
    gate: NoiseGate,
    finder: EchoFinder,
    journal: Journal,
    embedder: Embedder,
    now: datetime,
) -> Sifted:
    ids = [item.episode for item in inputs]

    def find_echoes() -> _Echoes:
        found = {name: finder.spans(episodes[name].episode) for name in ids}
        return _Echoes(spans={name: spans for name, spans in found.items() if spans})

    echoes = journal.read(["echoes", ids], _Echoes, find_echoes).spans
    left_out = {
        name: [*echoes.get(name, []), *unstated(episodes[name].episode), *_own_texts(episodes[name].episode)]
        for name in ids
    }
    spans = {name: found for name, found in left_out.items() if found}
    texts = {
        name: "\n".join(passage.text for passage in blanked(episodes[name], spans.get(name, [])).episode.passages)
        for name in ids
    }
    emptied = {
        name: episodes[name].episode.characters for name in spans if word_count(words(texts[name])) < FEWEST_WORDS
    }
    scored = [
        item.episode
        for item in inputs
        if gate.views
        and not (item.admitted or item.episode in emptied or episodes[item.episode].episode.source_type == "owner")
    ]
    noise = {}
    for name, vector in zip(scored, embedder.documents([texts[name] for name in scored]), strict=True):
        if vector is not None:
            # It has to look more like noise than like any other view, so that a greeting before substance is spared.
            best = max(gate.views, key=lambda view: view.cosine_with(vector) - view.mean)
            score = best.score(best.cosine_with(vector))
            benefit = LONG_BENEFIT * (len(texts[name]) > LONG_EPISODE)
            if best.name == NOISE and score >= best.strictness + benefit:
                noise[name] = score
    were_gated = [item.episode for item in inputs if item.gated]
    readmitted = [name for name in were_gated if name not in noise]
    counts = Counter(
        {
            "echo.episodes": len(emptied.keys() & echoes.keys()),
            "echo.passages": sum(map(len, echoes.values())),
            "nothing_stated": len(emptied.keys() - echoes.keys()),
            "noise.scored": len(scored),
            "noise.gated": len(noise.keys() - set(were_gated)),
            "noise.readmitted": len(readmitted),
        }
    )
    return Sifted(
        at=now, gate=gate.key, blanks=spans, emptied=emptied, noise=noise, readmitted=readmitted, counts=+counts
    )
