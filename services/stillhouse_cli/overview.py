"""`--help`: the commands by task. Each has a line that fits the screen, and an example that its own help ends with."""

from typing import NamedTuple


class Entry(NamedTuple):
    line: str
    example: str
    """What follows `stillhouse`."""

    @property
    def command(self) -> str:
        return self.example.split()[0]


GROUPS = {
    "Every day": [
        Entry("Ask it something.", 'ask "When does the ferry leave?"'),
        Entry("Talk with it.", "chat"),
        Entry("Read what is due and what is new.", "brief"),
        Entry("List your tasks, or tick one off.", "tasks --done TASK_ID"),
        Entry("Give it notes, documents, mail or chats.", "import ~/notes --as-owner --sync"),
        Entry("Tell it one thing to keep.", 'remember "The spare key is with the neighbour."'),
        Entry("Rate or correct an answer.", 'feedback ANSWER_ID bad --better "At 9:15."'),
        Entry("Use it in a browser.", "console"),
    ],
    "Set it up": [
        Entry("Make a home for an agent.", "init --purpose assistant"),
        Entry("Download the models that check its answers.", "fetch"),
        Entry("Write some notes to try it on.", "samples"),
        Entry("Check everything, and say how to mend it.", "doctor"),
        Entry("Show what the home holds.", "status"),
        Entry("Keep it running, with the console and the API.", "serve --port 8765"),
        Entry("Print a token for another program.", "token --scope chat"),
        Entry("Serve an MCP client.", "mcp"),
        Entry("Do a server's model work on another machine.", "worker"),
    ],
    "Teach it": [
        Entry("Make a rule in your own words.", 'instruct "Give prices in euros."'),
        Entry("Add questions and answers from a file.", "teach answers.csv"),
        Entry("List what you have taught it.", "cases --limit 5"),
        Entry("Change or drop one of those cases.", 'case CASE_ID --answer "At 9:30."'),
    ],
    "Decide how it changes": [
        Entry("List the changes that wait for you.", "proposals"),
        Entry("Read a proposal, a revision or a draft.", "show PROPOSAL_ID --trial"),
        Entry("Choose the better answer in a trial.", "pick PROPOSAL_ID 1 a"),
        Entry("Accept a proposal, a request or drafts.", "approve PROPOSAL_ID"),
        Entry("Refuse one, and say why.", 'reject PROPOSAL_ID --reason "Too vague."'),
        Entry("Show its character, or change to another.", "persona"),
        Entry("List the changes to its character.", "history"),
        Entry("Undo one of those changes.", "rollback rev-2"),
    ],
    "Look into its memory": [
        Entry("Find patterns, or your own words.", 'search "ferry times" --excerpts'),
        Entry("Trace anything to where it came from.", "why ANSWER_ID"),
        Entry("List what was imported.", "imports"),
        Entry("Show how its patterns fall into topics.", "views"),
        Entry("List what it set aside as chatter.", "noise"),
    ],
    "Correct its memory": [
        Entry("Give a pattern your own trust.", "vouch PATTERN_ID"),
        Entry("Take a pattern out of use.", "retract PATTERN_ID"),
        Entry("Bring a pattern back.", "reinstate PATTERN_ID"),
        Entry("Withdraw all that came from one author.", "revoke AUTHOR"),
        Entry("Remove something for good.", "erase EPISODE_ID"),
    ],
    "Let it learn now (a server does this each night)": [
        Entry("Do all of the following that is due.", "cycle"),
        Entry("Draw patterns from what is new.", "distill --dry-run"),
        Entry("Propose rules and skills from how its texts fared.", "corrections"),
        Entry("Propose skills from patterns that recur.", "insight"),
        Entry("Propose mending skills that were rated badly.", "skill-reflect"),
        Entry("Propose undoing a change that did harm.", "regressions"),
        Entry("Propose rules from related skills.", "rules-distill"),
        Entry("Propose a small edit of its identity.", "distill-identity"),
        Entry("Propose changes to its constitution.", "amend-constitution"),
        Entry("Propose merging or retiring skills and rules.", "stocktake"),
    ],
    "Keep it safe": [
        Entry("Copy the home into one file.", "backup ~/backups"),
        Entry("Mend a damaged home.", "repair"),
        Entry("Make a home from a backup.", "restore BACKUP_FILE --home ~/restored"),
        Entry("Check that the record is unaltered.", "verify"),
        Entry("Index everything for a new embedder.", "reindex"),
        Entry("Write the memory out as plain files.", "export ~/exported"),
    ],
    "On Moltbook": [
        Entry("Make its account.", "register NAME"),
        Entry("Let it read and write for a while.", "run --session 30"),
        Entry("List what has yet to go out.", "outbox"),
        Entry("Stop all that goes out.", "pause"),
        Entry("Let it go on.", "resume"),
        Entry("Report on a day or a week.", "report --weekly"),
        Entry("Try one verification challenge.", 'solve "twenty plus five"'),
    ],
    "Let it set its own goals": [
        Entry("Let it pursue one goal.", "heartbeat"),
        Entry("Show its goals, and what they cost.", "goals"),
        Entry("List what it has asked of you.", "requests"),
        Entry("Answer one of those requests.", 'answer REQUEST_ID "Use the blue one."'),
        Entry("Let low-risk actions go unapproved for a while.", "window 30"),
    ],
    "Study it": [
        Entry("List its runs of the model.", "runs --limit 5"),
        Entry("Repeat a run, and compare the results.", "replay RUN_ID"),
        Entry("Copy its experience into a new home.", "fork lab/stoic --template stoic"),
        Entry("Let two homes talk.", 'dialogue lab/stoic lab/cynic --seed "What is enough?"'),
        Entry("Show how homes have grown apart.", "compare lab/stoic lab/cynic"),
        Entry("Say which of its habits paid off.", "meditate --days 30"),
        Entry("Let several homes live side by side.", "society --beats 3"),
    ],
}
ENTRIES = {entry.command: entry for entries in GROUPS.values() for entry in entries}
