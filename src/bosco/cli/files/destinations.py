"""Which files a command may write: never an input, and never what a slip of the hand would destroy."""

import os
from collections.abc import Iterable
from pathlib import Path

import bosco
from bosco.cli.errors import InputError

PRECIOUS_SUFFIXES = (".csv", ".tsv", ".data", ".parquet", ".xlsx", ".xlsm", ".xls", ".ods", ".bosco")


def check_destinations(outputs: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, what could not be written or would destroy another file."""
    taken = list(inputs)
    for output in filter(None, outputs):
        for other in taken:
            both_exist = output.exists() and other.exists()
            if output.samefile(other) if both_exist else output.resolve() == other.resolve():
                raise InputError(f"Writing {output} would overwrite {other}. Choose another name.")
            if output.resolve().is_relative_to(other.resolve()) and output.suffix.lower() == ".parquet":
                raise InputError(
                    f"Writing {output} would change the table in {other}. Choose another folder."
                )
        if output.exists() and not output.is_file():
            raise InputError(f"Cannot write {output}: it is a folder or a device. Name a file.")
        folder = output.resolve().parent
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"Cannot write {output}: {folder} is not a folder that you can write in.")
        taken.append(output)


def spare_data(path: Path | None) -> None:
    """A page or an export that would replace a table or a model is a slip of the hand."""
    if path is not None and path.is_file() and path.suffix.lower() in PRECIOUS_SUFFIXES:
        raise InputError(f"Writing {path} would overwrite a table or a model. Choose another name.")


def spare_all_but_models(path: Path) -> None:
    if path.is_file() and path.stat().st_size and path.suffix != ".bosco":
        try:
            bosco.load(path)
        except ValueError:
            raise InputError(
                f"Saving the model would overwrite {path}, which is not a model. Choose another name."
            ) from None


def signature(path: Path) -> str:
    """Enough to know a file again after it has been moved."""
    return f"{path.name}, {path.stat().st_size} bytes"


def spare_training_file(output: Path | None, training_signature: str) -> None:
    if output is not None and output.exists() and signature(output) == training_signature:
        raise InputError(f"Writing {output} would overwrite the model's training data. Choose another name.")
