"""The tables of the index. Raise `_VERSION` when they change, or when a file would be read differently."""

import math

from pillbox.index.cache import Schema

_VERSION = 18

CLASSES = 256
CLASS_STEP = 1.045

# The lowest and the highest character that a term can have.
FIRST_CHARACTER = "#"
LAST_CHARACTER = "\U0010ffff"

# What a search scores by. The index of commits has these too.
TERM_TABLES = """
CREATE VIRTUAL TABLE terms USING fts5(
    title, content, cues, others, tokenize = "ascii tokenchars '+#~'", columnsize = 0
);
CREATE VIRTUAL TABLE postings USING fts5vocab(terms, instance);
CREATE VIRTUAL TABLE vocabulary USING fts5vocab(terms, row);
CREATE TABLE totals (language TEXT PRIMARY KEY, pills INTEGER, length INTEGER) WITHOUT ROWID;
-- Spelling candidates. Words are never removed, so a reader checks that one still has postings.
CREATE TABLE words (word TEXT PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX words_by_length ON words (length(word), word);
-- Words that mix letters and digits, such as `ts2345`. They are only ever read all at once, so a write adds one row.
CREATE TABLE codes (spaced TEXT);
-- These are empty unless `packing.py` has packed the common terms. `recent` has the texts that were added since.
CREATE TABLE packing (last_row INTEGER, recent_texts INTEGER, lengths BLOB);
CREATE TABLE packed (term TEXT PRIMARY KEY, tally BLOB);
CREATE VIRTUAL TABLE recent USING fts5(text, tokenize = "ascii tokenchars '+#~'", columnsize = 0);
CREATE VIRTUAL TABLE recent_postings USING fts5vocab(recent, instance);
"""

_TABLES = """
-- The digest of a file that could not be opened is the reason why.
CREATE TABLE files (path TEXT PRIMARY KEY, signature, digest TEXT) WITHOUT ROWID;
-- Each folder as it was when its files were last listed.
CREATE TABLE folders (path TEXT PRIMARY KEY, signature INTEGER) WITHOUT ROWID;
-- `message` is JSON: a template and its arguments, so that a page can translate it.
CREATE TABLE problems (path TEXT, line INTEGER, severity TEXT, message TEXT);
CREATE INDEX problems_by_path ON problems (path);
CREATE INDEX problems_by_severity ON problems (severity, path);

-- The low byte of `row` is the pill's length class, so a term's postings are all that BM25 needs.
-- `header` has every key of the file's header, as JSON. A key has a column too only if a query filters on it.
-- `discarded` is the file's own key, while `state` takes other files into account.
-- `text_hash` stands for the title, `when` and content, and `checksum` shows damage to what a reader would be given.
CREATE TABLE pills (
    row INTEGER PRIMARY KEY, state TEXT, created TEXT, id TEXT, path TEXT UNIQUE, folder TEXT,
    compound TEXT COLLATE NOCASE, author TEXT COLLATE NOCASE, pinned INTEGER, discarded INTEGER,
    title TEXT, digest TEXT, language TEXT, length INTEGER, text_hash INTEGER, english INTEGER,
    title_key TEXT, checksum INTEGER, header TEXT, content TEXT
);
CREATE INDEX pills_by_text ON pills (text_hash, english);
CREATE INDEX pills_by_id ON pills (id);
CREATE INDEX pills_by_title ON pills (title_key);
CREATE INDEX pills_by_folder ON pills (folder, title);
CREATE INDEX pills_by_age ON pills (state, created, id);
CREATE INDEX pills_by_compound ON pills (state, compound, created, id);
CREATE INDEX pills_pinned ON pills (state, created, id) WHERE pinned;
CREATE INDEX pills_summaries ON pills (folder) WHERE compound = 'summary';
CREATE TABLE citations (row INTEGER, place INTEGER, path TEXT, PRIMARY KEY (row, place)) WITHOUT ROWID;
CREATE INDEX citations_by_path ON citations (path);
-- The entries of `before_commands` and `before_edits`.
CREATE TABLE guards (row INTEGER, kind TEXT, entry TEXT);
CREATE INDEX guards_by_row ON guards (row);
CREATE TABLE duplicate_ids (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- `supersedes` holds those lists as written. `successors` gives each hidden pill the visible ones that replace it.
CREATE TABLE supersedes (row INTEGER, target TEXT, PRIMARY KEY (row, target)) WITHOUT ROWID;
CREATE INDEX supersedes_by_target ON supersedes (target);
CREATE TABLE successors (id TEXT, successor TEXT, PRIMARY KEY (id, successor)) WITHOUT ROWID;
CREATE INDEX successors_by_successor ON successors (successor);

-- Each link of a pill has a `place` in its text, and a row for each address that it may mean, best `choice` first.
CREATE TABLE links (
    row INTEGER, place INTEGER, choice INTEGER, kind TEXT, target TEXT, anchor TEXT, PRIMARY KEY (row, place, choice)
) WITHOUT ROWID;
CREATE INDEX links_by_target ON links (target);
-- The `source` of each imported pill, taken apart.
CREATE TABLE origins (row INTEGER PRIMARY KEY, file TEXT, stem TEXT, anchor TEXT, part INTEGER);
CREATE INDEX origins_by_file ON origins (file);
CREATE INDEX origins_by_stem ON origins (stem);

-- One row with an empty id for each `_closed`, `_discarded` and `_confirmed` file, and one per listed id.
CREATE TABLE markers (path TEXT, folder TEXT, kind TEXT, id TEXT, note TEXT, PRIMARY KEY (path, id)) WITHOUT ROWID;
CREATE INDEX markers_by_folder ON markers (folder, kind, id);
CREATE TABLE prescriptions (
    folder TEXT PRIMARY KEY, id TEXT, title TEXT, author TEXT, agent TEXT, branch TEXT, opened TEXT,
    state TEXT, declared INTEGER
) WITHOUT ROWID;
CREATE INDEX prescriptions_by_id ON prescriptions (id);
CREATE INDEX prescriptions_by_state ON prescriptions (state, opened, id);

-- Only in an index of something other than a work tree: what it is a complete index of.
CREATE TABLE subject (name TEXT);
"""

SCHEMA = Schema(
    _VERSION, _TABLES + TERM_TABLES, "SELECT (SELECT count(*) FROM pills) = (SELECT total(pills) FROM totals)"
)


def row_for(serial: int, length: int) -> int:
    """A pill's row: its serial number, then its length in one byte, to within about 2%."""
    return serial * CLASSES + min(CLASSES - 1, round(math.log(max(length, 1), CLASS_STEP)))
