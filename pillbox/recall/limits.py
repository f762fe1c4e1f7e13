"""How long the hook takes at most, in seconds, and the one variable that changes it."""

import os
import sys
from contextlib import suppress
from functools import cache

# Waits, for work that another event can carry on or do without. An index that is not ready keeps its progress.
START = 2.5
CAPSULES = 0.5
INDEX = 1.0
GIT = 1.5
MOVES = 1.0
MODEL = 2.0
TRANSCRIPT = 0.3
# The hooks of parallel tool calls take turns.
TURN = 4.0
TURN_AT_START = 0.5

# Cut-offs, after which work is left behind. The whole is under the ten seconds that the clients' settings allow.
WHOLE = 8.0
PINNED_FILES = 1.5
CAPSULE_FILES = 0.5
# Each part of a start gets this much more, in case it does not stop by itself when its time is up.
GRACE = 0.5

# For standard input to end. These never change: a client that leaves it open makes every event wait this long.
INPUT = 2.0
INPUT_OF_OTHER_CLIENTS = 0.5

_VARIABLE = "PILLBOX_HOOK_PATIENCE"
_MOST_PATIENCE = 100


def wait(seconds: float) -> float:
    return seconds * _patience(os.environ.get(_VARIABLE))


def cut_off(seconds: float) -> float:
    """It can only be stretched: a hook that waits for nothing must still have the time to answer."""
    return max(seconds, wait(seconds))


@cache
def _patience(setting: str | None) -> float:
    with suppress(ValueError):
        if 0 <= (factor := float(setting or 1)) <= _MOST_PATIENCE:
            return factor
    print(f"pillbox hook: {_VARIABLE} is ignored. Set it to a number from 0 to {_MOST_PATIENCE}.", file=sys.stderr)
    return 1
