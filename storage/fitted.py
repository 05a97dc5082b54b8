"""Fitted models, each saved as one JSON file of parameters."""

import re
from pathlib import Path
from typing import Final, TypeVar

import msgspec

from models.errors import InputError
from storage.disk import StorageError, check_format, publish

FORMAT: Final = 1

T = TypeVar("T")


class _Saved(msgspec.Struct):
    format: int
    model: msgspec.Raw = msgspec.Raw(b"null")


def save_model(data_dir: Path, name: str, model: msgspec.Struct) -> Path:
    """Save a model in place of any other of that name, and return its file."""
    path = _path(data_dir, name)
    parameters = msgspec.json.encode(model)
    try:
        msgspec.json.decode(parameters, type=type(model))
    except msgspec.ValidationError as error:  # JSON has no NaN, so a failed fit would replace a good one unreadably
        raise StorageError(f"{path}: not saved, since the fit has a value that is not a number: {error}") from None
    publish(path, msgspec.json.encode(_Saved(FORMAT, msgspec.Raw(parameters))) + b"\n")
    return path


def load_model(data_dir: Path, name: str, type: type[T]) -> T | None:
    """The model saved under `name`, or None if there is none."""
    path = _path(data_dir, name)
    try:
        saved = msgspec.json.decode(path.read_bytes(), type=_Saved)
        check_format(path, saved.format, FORMAT)
        return msgspec.json.decode(saved.model, type=type)
    except FileNotFoundError:
        return None
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise StorageError(f"{path}: not a saved model ({error}); delete it or fit it again") from None


def model_names(data_dir: Path) -> list[str]:
    return sorted(path.stem for path in Path(data_dir, "models").glob("*.json") if _is_name(path.stem))


def _is_name(name: str) -> bool:
    return re.fullmatch(r"\w[\w .+-]{0,119}", name) is not None


def _path(data_dir: Path, name: str) -> Path:
    if not _is_name(name):
        raise InputError(f"{name!r} can't name a model: use up to 120 letters, digits, spaces, dots and dashes")
    return Path(data_dir, "models", f"{name}.json")
