"""The `pillbox` command. A hook runs after every tool call, so it skips the command line's own imports."""

import gc
import os
import sys


def main() -> None:
    # Otherwise NumPy starts a thread for each core as it loads, and ours is too little work to share out.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and "--help" not in arguments and "-h" not in arguments:
        gc.disable()
        from pillbox.recall import hook

        hook.run(arguments[1:])
    from pillbox import cli

    cli.main()


if __name__ == "__main__":
    main()
