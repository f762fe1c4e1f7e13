"""Memory for coding agents. The public API is `__all__`; every submodule is internal."""

# Not from `typing`: importing that takes longer than all of this file.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pillbox.api import Bottle, Capsules
    from pillbox.errors import PillboxError
    from pillbox.history.results import Commit, HistoryResults, LikelyFile, Why
    from pillbox.model import Drift, Hit, Pill, Prescription, Problem, Results, Saved

__version__ = "0.3.0"
__all__ = [
    "Bottle",
    "Capsules",
    "Commit",
    "Drift",
    "HistoryResults",
    "Hit",
    "LikelyFile",
    "Pill",
    "PillboxError",
    "Prescription",
    "Problem",
    "Results",
    "Saved",
    "Why",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        """Load a public name on its first use, so that a short command imports only what it needs."""
        if name not in __all__:
            raise AttributeError(f"module 'pillbox' has no attribute {name!r}")
        from importlib import import_module

        modules = dict.fromkeys(("Commit", "HistoryResults", "LikelyFile", "Why"), "history.results")
        module = (modules | {"Bottle": "api", "Capsules": "api", "PillboxError": "errors"}).get(name, "model")
        globals()[name] = getattr(import_module(f"pillbox.{module}"), name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
