"""The database schema, as steps. A released step never changes: add another. The format version is their number."""

_FIRST = """
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE counts (run TEXT NOT NULL, name TEXT NOT NULL, amount INTEGER NOT NULL, PRIMARY KEY (run, name));
CREATE TABLE edges (child TEXT NOT NULL, parent TEXT NOT NULL, PRIMARY KEY (child, parent)) WITHOUT ROWID;
CREATE INDEX edges_by_parent ON edges (parent);

CREATE TABLE runs (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, version INTEGER NOT NULL, seed TEXT NOT NULL, clock TEXT NOT NULL,
    status TEXT NOT NULL, has_journal INTEGER NOT NULL
);
CREATE INDEX runs_by_kind ON runs (kind, status, clock);
CREATE TABLE jobs (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, status TEXT NOT NULL, record TEXT NOT NULL);
CREATE TABLE blobs (hash TEXT PRIMARY KEY, for_good INTEGER NOT NULL, content BLOB NOT NULL);
CREATE TABLE snapshots (
    run TEXT NOT NULL REFERENCES runs, name TEXT NOT NULL, content TEXT NOT NULL, PRIMARY KEY (run, name)
);
CREATE TABLE journal (
    run TEXT NOT NULL REFERENCES runs, request TEXT NOT NULL, attempt INTEGER NOT NULL, kind TEXT NOT NULL,
    failed INTEGER NOT NULL, answer TEXT NOT NULL,
    prompt_tokens INTEGER NOT NULL, reply_tokens INTEGER NOT NULL, seconds REAL NOT NULL,
    PRIMARY KEY (run, request, attempt)
);
CREATE TABLE commits (
    run TEXT NOT NULL REFERENCES runs, number INTEGER NOT NULL, hash TEXT NOT NULL, PRIMARY KEY (run, number)
);

-- An index of the log, which alone holds the text. `unread` is NULL once an episode is done.
CREATE TABLE episodes (
    id TEXT PRIMARY KEY, seq INTEGER NOT NULL, hash TEXT NOT NULL, file TEXT NOT NULL, offset INTEGER NOT NULL,
    use TEXT NOT NULL, at TEXT NOT NULL, characters INTEGER NOT NULL,
    unread TEXT, failures INTEGER NOT NULL DEFAULT 0, failure TEXT,
    gated_by TEXT, noise_score REAL, admitted INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX episodes_by_use ON episodes (use, at);
CREATE INDEX unread_episodes ON episodes (seq) WHERE unread IS NOT NULL;

-- From here to `history`, rows are only ever added.
CREATE TABLE sources (id TEXT PRIMARY KEY, record TEXT NOT NULL);
CREATE TABLE patterns (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, text TEXT NOT NULL, fingerprint TEXT NOT NULL,
    opening TEXT NOT NULL, came_closed_at TEXT, came_archived INTEGER NOT NULL,
    source TEXT NOT NULL REFERENCES sources, source_type TEXT NOT NULL,
    valid_from TEXT NOT NULL, learned_at TEXT NOT NULL
);
CREATE INDEX patterns_by_fingerprint ON patterns (fingerprint);
CREATE INDEX patterns_by_opening ON patterns (opening);
CREATE TABLE entities (
    pattern INTEGER NOT NULL REFERENCES patterns, key TEXT NOT NULL, name TEXT NOT NULL, kind TEXT NOT NULL,
    PRIMARY KEY (pattern, key)
);
CREATE INDEX entities_by_key ON entities (key);
CREATE TABLE verdicts (
    number INTEGER PRIMARY KEY, call TEXT NOT NULL, relation TEXT NOT NULL,
    subject INTEGER NOT NULL REFERENCES patterns, object INTEGER NOT NULL REFERENCES patterns
);
CREATE INDEX verdicts_by_subject ON verdicts (subject);
CREATE INDEX verdicts_by_object ON verdicts (object);
CREATE TABLE decisions (
    number INTEGER PRIMARY KEY, about TEXT NOT NULL, action TEXT NOT NULL, at TEXT NOT NULL,
    last_verdict INTEGER NOT NULL
);
CREATE INDEX decisions_by_about ON decisions (about);
CREATE TABLE uses (pattern INTEGER NOT NULL REFERENCES patterns, day TEXT NOT NULL, PRIMARY KEY (pattern, day));
CREATE TABLE supports (
    pattern INTEGER NOT NULL REFERENCES patterns, source TEXT NOT NULL REFERENCES sources, episodes TEXT NOT NULL,
    PRIMARY KEY (pattern, source)
);
CREATE INDEX supports_by_source ON supports (source);
CREATE TABLE history (
    number INTEGER PRIMARY KEY, pattern INTEGER NOT NULL REFERENCES patterns, at TEXT NOT NULL,
    state TEXT NOT NULL, valid_until TEXT, successor TEXT
);
CREATE INDEX history_by_pattern ON history (pattern);

-- What follows from the tables above, kept so that queries are quick.
CREATE TABLE standing (
    pattern INTEGER PRIMARY KEY REFERENCES patterns, state TEXT NOT NULL, valid_until TEXT,
    successor TEXT, trust_score REAL NOT NULL, usable INTEGER NOT NULL, support INTEGER NOT NULL, fades_at TEXT
);
CREATE INDEX standing_by_state ON standing (state, trust_score);
CREATE TABLE revoked (author TEXT PRIMARY KEY);
CREATE TABLE tainted (node TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE unjudged (pattern INTEGER PRIMARY KEY REFERENCES patterns);
CREATE TABLE view_cache (name TEXT PRIMARY KEY, key TEXT NOT NULL, record TEXT NOT NULL);
CREATE VIRTUAL TABLE keywords USING fts5 (terms, content = '', tokenize = 'porter unicode61 remove_diacritics 2');
CREATE TABLE term_counts (term TEXT PRIMARY KEY, patterns INTEGER NOT NULL) WITHOUT ROWID;

CREATE TABLE spaces (number INTEGER PRIMARY KEY AUTOINCREMENT, record TEXT NOT NULL, active INTEGER NOT NULL);
CREATE TABLE vectors (
    number INTEGER PRIMARY KEY, space INTEGER NOT NULL REFERENCES spaces,
    pattern INTEGER NOT NULL REFERENCES patterns, vector BLOB NOT NULL, UNIQUE (space, pattern)
);
CREATE TABLE text_vectors (key TEXT PRIMARY KEY, vector BLOB NOT NULL);

CREATE TABLE audit (
    number INTEGER PRIMARY KEY, hash TEXT NOT NULL, subject TEXT, revision INTEGER UNIQUE, record TEXT NOT NULL
);
CREATE INDEX audit_by_subject ON audit (subject);
CREATE TABLE proposals (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, status TEXT NOT NULL, note TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX proposals_by_status ON proposals (status);
CREATE TABLE considered (
    layer TEXT NOT NULL, node TEXT NOT NULL, proposal TEXT NOT NULL, PRIMARY KEY (layer, node, proposal)
) WITHOUT ROWID;

CREATE TABLE actions (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, conversation TEXT NOT NULL, at TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX actions_by_conversation ON actions (conversation);
CREATE TABLE skill_uses (action TEXT NOT NULL REFERENCES actions (id), skill TEXT NOT NULL, version TEXT NOT NULL);
CREATE INDEX skill_uses_by_version ON skill_uses (version);
CREATE TABLE rule_checks (
    action TEXT NOT NULL REFERENCES actions (id), version TEXT NOT NULL,
    kept_at_once INTEGER NOT NULL, kept INTEGER NOT NULL
);
CREATE TABLE outcomes (
    action TEXT NOT NULL REFERENCES actions (id), judge TEXT NOT NULL, good INTEGER NOT NULL, comment TEXT NOT NULL,
    at TEXT NOT NULL, PRIMARY KEY (action, judge)
)
"""

_OUTBOX = """
CREATE TABLE seen (
    platform TEXT NOT NULL, id TEXT NOT NULL, author TEXT NOT NULL, community TEXT NOT NULL, fingerprint TEXT NOT NULL,
    at TEXT NOT NULL, verdict TEXT NOT NULL, score REAL, episode TEXT, PRIMARY KEY (platform, id)
) WITHOUT ROWID;
CREATE INDEX seen_by_fingerprint ON seen (fingerprint);
CREATE INDEX seen_by_time ON seen (at);
CREATE INDEX relevant_by_author ON seen (author) WHERE episode NOT NULL;
CREATE TABLE seeds (episode TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE drafts (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, kind TEXT NOT NULL, status TEXT NOT NULL, author TEXT NOT NULL,
    created_at TEXT NOT NULL, changed_at TEXT NOT NULL, record TEXT NOT NULL
);
CREATE INDEX drafts_by_status ON drafts (status, changed_at);
CREATE INDEX drafts_by_time ON drafts (created_at);
CREATE INDEX drafts_by_author ON drafts (author)
"""

_MIND = """
CREATE TABLE thoughts (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, type TEXT NOT NULL, priority INTEGER NOT NULL,
    due_at TEXT, thought_at TEXT, record TEXT NOT NULL
);
CREATE INDEX thoughts_by_time ON thoughts (thought_at);
CREATE TABLE insights (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, at TEXT NOT NULL, working INTEGER NOT NULL,
    kept INTEGER NOT NULL, rated_at TEXT, noted_at TEXT, note_hash TEXT, record TEXT NOT NULL
);
CREATE INDEX insights_by_time ON insights (at)
"""

_HEARTBEAT = """
CREATE TABLE shelves (
    number INTEGER PRIMARY KEY, shelf TEXT NOT NULL, id TEXT NOT NULL, record TEXT NOT NULL, UNIQUE (shelf, id)
);
CREATE INDEX shelves_in_order ON shelves (shelf, number);

-- So that everyday commands do not slow down with the years.
CREATE TABLE totals (name TEXT PRIMARY KEY, amount INTEGER NOT NULL) WITHOUT ROWID;
INSERT INTO totals SELECT name, sum(amount) FROM counts GROUP BY name;
CREATE INDEX runs_with_journals ON runs (clock) WHERE has_journal;
CREATE INDEX snapshots_by_content ON snapshots (content);
CREATE INDEX actions_by_time ON actions (at)
"""


def _tallied(table: str, name: str, columns: str) -> str:
    """Keeps in `tallies` how many rows have each name. In `name`, @ stands for the row."""
    add = "INSERT INTO tallies VALUES ({}, {}) ON CONFLICT DO UPDATE SET amount = amount + excluded.amount;"
    came = add.format(name.replace("@", "new"), 1)
    went = add.format(name.replace("@", "old"), -1)
    return f"""
INSERT INTO tallies SELECT {name.replace("@", table)}, count(*) FROM {table} GROUP BY 1;
CREATE TRIGGER {table}_added AFTER INSERT ON {table} BEGIN {came} END;
CREATE TRIGGER {table}_changed AFTER UPDATE OF {columns} ON {table} BEGIN {went} {came} END;
CREATE TRIGGER {table}_removed AFTER DELETE ON {table} BEGIN {went} END;
"""


_LASTING = f"""
-- So that `status` and `ask` count no rows.
CREATE TABLE tallies (name TEXT PRIMARY KEY, amount INTEGER NOT NULL) WITHOUT ROWID;
{_tallied("episodes", "'episodes.' || @.use", "use")}
{_tallied("standing", "'patterns.' || @.state || '.' || @.usable", "state, usable")}
{_tallied("vectors", "'vectors.' || @.space", "space")}

-- Nothing reads these once a run's journal has gone.
DELETE FROM snapshots WHERE run IN (SELECT id FROM runs WHERE NOT has_journal);
DELETE FROM commits WHERE run IN (SELECT id FROM runs WHERE NOT has_journal);
DELETE FROM blobs WHERE NOT for_good AND hash NOT IN (SELECT answer FROM journal UNION SELECT content FROM snapshots);

-- The decisions go into the log at the next write. A database that has no secret is new, and holds none.
INSERT INTO facts SELECT 'unlogged_decisions', 'yes' FROM facts WHERE name = 'secret'
"""

_KEYWORDS = (
    "USING fts5 (terms, content = '', "
    "tokenize = \"porter unicode61 remove_diacritics 2 categories 'L* N* Co M*'\")"  # Marks are Hindi's vowels.
)

_EXCERPTS = f"""
CREATE TABLE excerpts (
    number INTEGER PRIMARY KEY AUTOINCREMENT, episode TEXT NOT NULL, start INTEGER NOT NULL, thread INTEGER NOT NULL,
    is_owners INTEGER NOT NULL, fleeting_since TEXT
);
CREATE INDEX excerpts_by_episode ON excerpts (episode);
CREATE INDEX fleeting_excerpts ON excerpts (fleeting_since) WHERE fleeting_since NOT NULL;
CREATE TABLE excerpt_vectors (
    number INTEGER PRIMARY KEY AUTOINCREMENT, space INTEGER NOT NULL REFERENCES spaces, excerpt INTEGER NOT NULL,
    vector BLOB NOT NULL, UNIQUE (space, excerpt)
);
CREATE VIRTUAL TABLE excerpt_keywords {_KEYWORDS};

CREATE TABLE file_episodes (file TEXT NOT NULL, episode TEXT NOT NULL, since TEXT NOT NULL, until TEXT);
CREATE INDEX episodes_by_file ON file_episodes (file);
CREATE INDEX files_by_episode ON file_episodes (episode);

-- Keywords are folded in a new way. These indexes are filled at the next write.
DROP TABLE term_counts;
DROP TABLE keywords;
CREATE VIRTUAL TABLE keywords {_KEYWORDS};
CREATE VIRTUAL TABLE live_keywords {_KEYWORDS};
INSERT INTO facts SELECT 'unindexed', 'yes' FROM facts WHERE name = 'secret'
"""

_TEACHING = """
CREATE TABLE cases (
    number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, key TEXT NOT NULL, question TEXT NOT NULL,
    is_dropped INTEGER NOT NULL, record TEXT NOT NULL
);
CREATE INDEX cases_by_key ON cases (key);
ALTER TABLE outcomes ADD COLUMN better TEXT NOT NULL DEFAULT '';

CREATE TABLE imports (id TEXT PRIMARY KEY, name TEXT NOT NULL, at TEXT NOT NULL, is_public INTEGER NOT NULL);
CREATE TABLE import_episodes (import TEXT NOT NULL, episode TEXT NOT NULL, PRIMARY KEY (import, episode)) WITHOUT ROWID;
CREATE INDEX imports_by_episode ON import_episodes (episode);
ALTER TABLE episodes ADD COLUMN is_private INTEGER NOT NULL DEFAULT 0;
INSERT INTO facts SELECT 'last_before_imports', seq FROM episodes ORDER BY seq DESC LIMIT 1;

-- At the next write, earlier ratings become cases and earlier chats are marked as private.
INSERT OR REPLACE INTO facts SELECT 'unindexed', 'yes' FROM facts WHERE name = 'secret'
"""

_AUDIENCES = """
CREATE TABLE drawn (made TEXT NOT NULL, node TEXT NOT NULL, PRIMARY KEY (made, node)) WITHOUT ROWID;
CREATE INDEX drawn_by_node ON drawn (node);
CREATE TABLE marks (node TEXT PRIMARY KEY, reader INTEGER NOT NULL) WITHOUT ROWID;

-- `first_reader` follows from the record alone, and `reader` also from imports and lineage. 2 is the owner.
ALTER TABLE episodes DROP COLUMN is_private;
ALTER TABLE episodes ADD COLUMN first_reader INTEGER NOT NULL DEFAULT 2;
ALTER TABLE episodes ADD COLUMN reader INTEGER NOT NULL DEFAULT 2;

-- An import that had no mark looked like a private one. The difference matters where a public one overlaps it.
ALTER TABLE imports RENAME TO old_imports;
CREATE TABLE imports (id TEXT PRIMARY KEY, name TEXT NOT NULL, at TEXT NOT NULL, is_public INTEGER);
INSERT INTO imports SELECT id, name, at, CASE WHEN is_public THEN 1 WHEN EXISTS (
    SELECT 1 FROM import_episodes AS ours JOIN import_episodes AS theirs USING (episode)
    JOIN old_imports AS other ON other.id = theirs.import WHERE ours.import = old_imports.id AND other.is_public
) THEN 0 END FROM old_imports;
DROP TABLE old_imports;

-- Working notes do not say what they drew on.
DELETE FROM thoughts WHERE thought_at NOT NULL;
INSERT INTO drawn SELECT id, 'reader:assistant' FROM insights;

-- At the next write the episodes are sorted, and imports and actions go into the log.
INSERT INTO facts VALUES ('unsorted', 'yes');
INSERT INTO facts SELECT 'unlogged_lineage', 'yes' FROM facts WHERE name = 'secret'
"""

_DOCUMENTS = """
CREATE TABLE documents (
    id TEXT PRIMARY KEY, file TEXT NOT NULL, name TEXT NOT NULL, origin TEXT NOT NULL, text_hash TEXT NOT NULL,
    is_removed INTEGER NOT NULL, at TEXT NOT NULL, record TEXT NOT NULL, seal TEXT NOT NULL
);
CREATE INDEX documents_by_file ON documents (file);
CREATE INDEX documents_by_name ON documents (name);
CREATE INDEX documents_by_text ON documents (text_hash);
CREATE TABLE changes (
    number INTEGER PRIMARY KEY AUTOINCREMENT, document TEXT NOT NULL, at TEXT NOT NULL, record TEXT NOT NULL
);
CREATE INDEX changes_by_time ON changes (at);
CREATE TABLE labels (episode TEXT PRIMARY KEY, document TEXT NOT NULL, record TEXT NOT NULL);
CREATE INDEX labels_by_document ON labels (document);

ALTER TABLE imports ADD COLUMN as_owner INTEGER;

-- `words` is a hash of what is embedded.
ALTER TABLE excerpts ADD COLUMN stretch TEXT;
ALTER TABLE excerpts ADD COLUMN words INTEGER;
CREATE INDEX excerpts_by_words ON excerpts (words);

-- At the next write the excerpts get their spans, and the notes become documents.
INSERT INTO facts SELECT 'unspanned', 'yes' FROM excerpts LIMIT 1;
INSERT INTO facts VALUES ('unfiled', 'yes')
"""

MIGRATIONS = (_FIRST, _OUTBOX, _MIND, _HEARTBEAT, _LASTING, _EXCERPTS, _TEACHING, _AUDIENCES, _DOCUMENTS)
