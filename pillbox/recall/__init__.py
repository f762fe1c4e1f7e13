"""The hook, from a client's event to its reply; the start of a conversation; and a bottle's context."""
