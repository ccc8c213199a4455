"""Expected failures, by what may be done next.

AdapterError      the owner has to mend something
├── HomeError     the Stillhouse API did not do it
├── Held          Moltbook certainly did not act, and may later
├── Refused       Moltbook certainly did not act, and will not
└── Uncertain     Moltbook may have acted, so a write is never repeated
"""


class AdapterError(Exception):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class HomeError(AdapterError):
    pass


class Held(AdapterError):
    pass


class Refused(AdapterError):
    pass


class Uncertain(AdapterError):
    pass
