"""`vouch`, `retract`, `reinstate`, `revoke` and `noise --admit`: the owner overrules what was learned."""

from stillhouse.trust.decided import AuthorDecided, EpisodeAdmitted, PatternDecided, SourceKept, trust_decisions
from stillhouse.trust.deciding import admit_episode, decide_pattern
from stillhouse.trust.doubts import Doubt, doubts_in
from stillhouse.trust.revoking import RevocationReport, revoke_author

__all__ = [
    "AuthorDecided",
    "Doubt",
    "EpisodeAdmitted",
    "PatternDecided",
    "RevocationReport",
    "SourceKept",
    "admit_episode",
    "decide_pattern",
    "doubts_in",
    "revoke_author",
    "trust_decisions",
]
