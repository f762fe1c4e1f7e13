"""Brings pills to an agent that has not asked for them. An event goes through these modules in order:

1. `hook` reads a client's JSON, and `clients` turns it into an `event`, with `tools`, `payloads` and `shell`.
2. `places` finds its bottle, and `conversations` remembers what the agent has been shown.
3. At a start, `start` gathers the `context`, or else reads the `pinned_files`. `start_text` writes it out.
4. At a prompt or a tool call, `picking` chooses pills (`for_text`, `for_files`, `for_edits`). `reply` writes them out.

Most events end in `picking` with nothing to say. So `start` and `reply`, which need the rest of Pillbox, are imported
only when their turn comes. `limits` has the time that each step may take.
"""
