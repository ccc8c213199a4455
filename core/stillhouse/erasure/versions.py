"""A document is erased whole: in every version, under every name, and with its copies."""

from collections.abc import Iterable
from dataclasses import dataclass

from stillhouse.erasure.wording import Wording
from stillhouse.memory.documents import Version
from stillhouse.memory.episodes import Logged
from stillhouse.memory.memory import Memory


def with_whole_documents(memory: Memory, chosen: set[str]) -> set[str]:
    """The ids of those documents, and their episodes."""
    versions = {version.document: version for version in memory.documents.all()}
    return _Shelf(memory, versions, memory.documents.parts_ever()).going_with(chosen)


@dataclass
class _Shelf:
    memory: Memory
    versions: dict[str, Version]
    ever: dict[str, set[str]]
    """The parts that each has had, the oldest document first."""

    def going_with(self, chosen: set[str]) -> set[str]:
        texts = {name: version for name, version in self.versions.items() if not version.records}
        live = {name: version for name, version in texts.items() if not version.is_removed}
        documents = chosen & self.versions.keys()
        documents |= {name for name, version in live.items() if not chosen.isdisjoint(version.parts)}
        outdated = chosen.difference(*(version.parts for version in live.values()))
        for name in (name for name in self.ever if name in texts and not outdated.isdisjoint(self.ever[name])):
            documents.add(name)  # The first that had it. Others may only have begun as copies of that.
            outdated -= self.ever[name]
        copied = {tuple(self.versions[name].parts) for name in documents}
        documents |= {name for name, version in live.items() if tuple(version.parts) in copied}
        staying = live.keys() - documents
        episodes = self._with_the_past(documents, chosen, set().union(*(self.ever[name] for name in staying)))
        # A part that another document still has stays, unless it is stored under a name that goes.
        names = self.memory.documents.names_ever(documents) - {live[name].about.name for name in staying}
        shared = episodes.intersection(part for name in staying for part in live[name].parts) - chosen
        episodes -= {logged.id for logged in self._loaded(shared) if logged.episode.details.get("file") not in names}
        lists = {name for name, version in self.versions.items() if version.records and episodes >= set(version.parts)}
        return documents | lists | episodes

    def _with_the_past(self, documents: set[str], chosen: set[str], others: set[str]) -> set[str]:
        """It adds to `documents` those that have gone and are like them, as before their folder moved."""
        memory = self.memory
        gone = self._loaded(set(memory.followed.gone()) - others) if chosen else []
        episodes: set[str] = set()
        new = chosen.union(*(self.ever[name] for name in documents)) - self.versions.keys()
        while new:
            episodes |= new
            loaded = self._loaded(memory.followed.ever_filed(new))
            wording = Wording.of(logged.episode.text for logged in loaded)
            found = {logged.id for logged in gone if wording.resembles([logged.episode.text])}
            found |= self._before_documents(loaded)
            names = memory.documents.names_ever(documents)
            for name, version in self.versions.items():
                is_alike = version.about.name in names or not self.ever[name].isdisjoint(new | found)
                if version.is_removed and not version.records and is_alike:
                    documents.add(name)
                    found |= self.ever[name]
            new = found - episodes
        return episodes

    def _before_documents(self, parts: Iterable[Logged]) -> set[str]:
        """An earlier release knew a note's versions only by its file."""
        notes = [part.id for part in parts if part.episode.kind == "document" and not part.episode.layout]
        beside = self._loaded(self.memory.followed.ever_beside(notes))
        return {logged.id for logged in beside if logged.episode.kind == "document" and not logged.episode.layout}

    def _loaded(self, ids: Iterable[str]) -> list[Logged]:
        return list(filter(None, map(self.memory.episodes.load, ids)))
