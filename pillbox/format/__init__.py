"""Format 1 on disk: each kind of file, and how it is read and written."""
