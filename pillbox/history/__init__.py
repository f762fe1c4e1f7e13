"""The repository's commits as memory: their index, searching it, and which of them shaped a piece of code."""
