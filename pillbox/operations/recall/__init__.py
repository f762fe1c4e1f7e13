"""Which pills an agent should be given, unasked, at each moment of a conversation."""
