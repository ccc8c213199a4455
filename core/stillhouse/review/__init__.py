"""The owner's hold on the character: showing, trying and deciding proposals, its history, and the editor."""

from stillhouse.review.character import PersonaReport, RuleReport, SkillReport, persona_report
from stillhouse.review.editing import Editable, FileKind, editable, require_new_name, save
from stillhouse.review.reviewing import (
    Proposal,
    ProposalSummary,
    StatusFilter,
    approve_proposal,
    list_proposals,
    owners_version,
    proposal,
    reject_proposal,
    reopen_proposal,
    summary_of,
)
from stillhouse.review.revisions import Revision, changes_of, history, revision_of, roll_back, timeline, undoing
from stillhouse.review.trial import TRIAL, Side, Situation, Trial, TrialSnapshot
from stillhouse.review.trying import TrialsReport, last_trial, pick, try_new, try_proposal, try_untried, untried

__all__ = [
    "TRIAL",
    "Editable",
    "FileKind",
    "PersonaReport",
    "Proposal",
    "ProposalSummary",
    "Revision",
    "RuleReport",
    "Side",
    "Situation",
    "SkillReport",
    "StatusFilter",
    "Trial",
    "TrialSnapshot",
    "TrialsReport",
    "approve_proposal",
    "changes_of",
    "editable",
    "history",
    "last_trial",
    "list_proposals",
    "owners_version",
    "persona_report",
    "pick",
    "proposal",
    "reject_proposal",
    "reopen_proposal",
    "require_new_name",
    "revision_of",
    "roll_back",
    "save",
    "summary_of",
    "timeline",
    "try_new",
    "try_proposal",
    "try_untried",
    "undoing",
    "untried",
]
