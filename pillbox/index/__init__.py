"""The index: a cache of the files in SQLite, how it keeps up with them, and the queries that it answers."""
