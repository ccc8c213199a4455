"""Life on a network, whichever it is: judging what is read, drafting, release, publishing and reception.

An adapter's routes call `reading`, `responding` and `publishing`. The owner's commands call `deciding`.
"""

from stillhouse.outbox.adapter import AdapterState, adapter_state, attach, note_adapter, require_no_laboratory
from stillhouse.outbox.decided import (
    DraftDecided,
    MadeLaboratory,
    Paused,
    has_acted_outward,
    outbox_decisions,
    set_pause,
)
from stillhouse.outbox.deciding import (
    Activity,
    DraftInContext,
    OutboxFilter,
    activity,
    approve_drafts,
    begin_period,
    draft_in_context,
    list_drafts,
    open_window,
    reject_drafts,
    reopen_drafts,
    set_paused,
)
from stillhouse.outbox.drafting import Drafting
from stillhouse.outbox.drafts import WORDED, Draft, Kind, Outbox, author_key
from stillhouse.outbox.guards import EXPLANATIONS
from stillhouse.outbox.items import Item, erase_sightings, erase_sightings_of, verdicts_between
from stillhouse.outbox.periods import Period, Periods
from stillhouse.outbox.publishing import (
    Delivery,
    Orders,
    Parcel,
    Tally,
    claim,
    deliver,
    end_period,
    note_reception,
    orders,
    solve,
)
from stillhouse.outbox.puzzles import PUZZLE, Solved
from stillhouse.outbox.reading import read_items
from stillhouse.outbox.reception import LOOKS
from stillhouse.outbox.relevance import BATCH, RELEVANCE, RELEVANCE_SAMPLING, relevance_snapshot, score_with
from stillhouse.outbox.responding import Response, draft_post, respond
from stillhouse.outbox.writing import WRITE

__all__ = [
    "BATCH",
    "EXPLANATIONS",
    "LOOKS",
    "PUZZLE",
    "RELEVANCE",
    "RELEVANCE_SAMPLING",
    "WORDED",
    "WRITE",
    "Activity",
    "AdapterState",
    "Delivery",
    "Draft",
    "DraftDecided",
    "DraftInContext",
    "Drafting",
    "Item",
    "Kind",
    "MadeLaboratory",
    "Orders",
    "Outbox",
    "OutboxFilter",
    "Parcel",
    "Paused",
    "Period",
    "Periods",
    "Response",
    "Solved",
    "Tally",
    "activity",
    "adapter_state",
    "approve_drafts",
    "attach",
    "author_key",
    "begin_period",
    "claim",
    "deliver",
    "draft_in_context",
    "draft_post",
    "end_period",
    "erase_sightings",
    "erase_sightings_of",
    "has_acted_outward",
    "list_drafts",
    "note_adapter",
    "note_reception",
    "open_window",
    "orders",
    "outbox_decisions",
    "read_items",
    "reject_drafts",
    "relevance_snapshot",
    "reopen_drafts",
    "require_no_laboratory",
    "respond",
    "score_with",
    "set_pause",
    "set_paused",
    "solve",
    "verdicts_between",
]
