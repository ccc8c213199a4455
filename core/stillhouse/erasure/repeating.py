"""What came from the erased at any remove, and repeats its words.

Lineage alone would take too much, since nearly everything in an old memory descends from everything else. Words alone
would take what only happens to share one. So a thing goes if it descends from the erased, and has a phrase of it that
is found nowhere but among those descendants.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from stillhouse.erasure.holdings import ANYTHING, UNDATED, Held
from stillhouse.erasure.wording import Wording
from stillhouse.store.database import Database
from stillhouse.store.lineage import made_from
from stillhouse.store.packaged import packaged_texts


def repeating(
    database: Database, chosen: Sequence[Held], going: Collection[str], everything: Iterable[Held]
) -> tuple[set[str], Wording]:
    """`going` goes whatever it says. Return what has to go with it, and the phrases that tell so."""
    wording = Wording.of(text for held in chosen for text in (*held.written, *held.given))
    wording.discount(packaged_texts())
    since = min((held.at for held in chosen), default=UNDATED)
    children = defaultdict(list)
    found = defaultdict[str, set[str]](set)
    for held in everything:
        for source in (*held.sources, *(held.may_have_seen if held.at >= since else ())):
            children[source].append(held.id)
        if held.id not in going:
            wording.discount(held.given)
            found[held.id] |= wording.found_in(held.written)
    descendants = _descendants(database, {*going, ANYTHING}, children)
    for name in found.keys() - descendants:
        wording.phrases -= found[name]
    return {name for name, phrases in found.items() if not phrases.isdisjoint(wording.phrases)}, wording


def _descendants(database: Database, nodes: set[str], children: Mapping[str, list[str]]) -> set[str]:
    found = set(nodes)
    while nodes:
        nodes = {*made_from(database, nodes), *(child for node in nodes for child in children.get(node, ()))} - found
        found |= nodes
    return found
