"""Search by meaning, with an embedding model. It is optional: without it, keywords answer."""
