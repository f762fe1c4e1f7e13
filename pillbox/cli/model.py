"""`pillbox model`."""

import click

from pillbox.cli import output, session
from pillbox.search.semantic import installation, models


@click.group()
@session.bottle_option
def model() -> None:
    """Turn search by meaning on and off.

    \b
    Example:
      pillbox model download
    """


@model.command()
@click.argument("source", default=models.DEFAULT)
@session.common
def download(source: str) -> None:
    """Install an embedding model. No other command downloads anything.

    SOURCE is a model on Hugging Face, or a folder, with model.onnx and tokenizer.json.

    \b
    Examples:
      pillbox model download
      pillbox model download ./my-model
    """
    installed = installation.install(session.home(), source)
    reach = "" if installed.multilingual else " It reads English; other pills are found by their words."
    output.emit(
        {"name": installed.name, "multilingual": installed.multilingual},
        f"Installed {installed.name}.{reach}\n"
        "A running server embeds your pills in the background. `pillbox reindex` does it now.",
    )


@model.command()
@session.common
def remove() -> None:
    """Delete the model and its vectors. Search goes back to keywords.

    \b
    Example:
      pillbox model remove
    """
    removed = models.remove(session.home())
    output.emit({"removed": removed}, "Removed the model." if removed else "No model is installed.")
