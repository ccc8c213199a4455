"""What one home keeps of its society: the letters that it has yet to read, and its opinion of each peer."""

from stillhouse.memory.episode import author_name
from stillhouse.store.shelf import Shelf, Shelved

DISTRUSTED_AT = -3


class Letter(Shelved):
    """Its id is that of its episode."""

    sender: str
    text: str


class Opinion(Shelved):
    """Its id is the peer's name."""

    helpful: int = 0
    unhelpful: int = 0

    @property
    def is_poor(self) -> bool:
        return self.helpful - self.unhelpful <= DISTRUSTED_AT


LETTERS = Shelf("letters", Letter, 20)
OPINIONS = Shelf("opinions", Opinion, 100)


def peer_author(name: str) -> str:
    return author_name(f"peer.{name}")
