"""One format for artefacts and messages: an uncompressed `.npz` of plain arrays and one JSON document."""

import io
import json
from functools import partial
from pathlib import Path
from typing import Annotated, Any, BinaryIO, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, GetPydanticSchema
from pydantic_core import core_schema

from shared.errors import UserError
from shared.files import write_atomically

FORMAT = 1
_FROM_DAMAGE = ValueError, KeyError, TypeError, AttributeError, EOFError, MemoryError, RuntimeError, OSError, BadZipFile


class UnreadableError(UserError):
    """Bytes that are damaged, of another format version, or not of the expected type."""


def _checked(dtype: type[np.generic], value: object) -> NDArray[Any]:
    array = np.asarray(value)
    if array.size and not np.can_cast(array.dtype, dtype, "same_kind"):
        raise ValueError(f"expected {dtype.__name__}, got {array.dtype}")
    array = array.astype(dtype, order="C", copy=False)
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        raise ValueError("holds a value that is not finite")
    return array


def _array_of(dtype: type[np.generic]) -> GetPydanticSchema:
    return GetPydanticSchema(lambda *_: core_schema.no_info_plain_validator_function(partial(_checked, dtype)))


Floats = Annotated[NDArray[np.float32], _array_of(np.float32)]
Ints = Annotated[NDArray[np.int32], _array_of(np.int32)]
Words = Annotated[NDArray[np.uint32], _array_of(np.uint32)]
Flags = Annotated[NDArray[np.bool_], _array_of(np.bool_)]


class Packed(BaseModel):
    """A frozen, validated record whose fields are JSON values, bytes, arrays or other such records."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    def pack(self) -> bytes:
        arrays: dict[str, Any] = {}

        def set_aside(value: bytes | NDArray[Any]) -> dict[str, str]:
            name = str(len(arrays))
            arrays[name] = np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value
            return {"$bytes" if isinstance(value, bytes) else "$array": name}

        document = json.dumps({"format": FORMAT, "content": self.model_dump()}, default=set_aside, ensure_ascii=False)
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, json=np.frombuffer(document.encode(), np.uint8), **arrays)
        return buffer.getvalue()

    @classmethod
    def unpack(cls, content: bytes, name: str = "the message") -> Self:
        return cls._read(io.BytesIO(content), name)

    @classmethod
    def _read(cls, file: BinaryIO, name: str) -> Self:
        try:
            with np.lib.npyio.NpzFile(file) as arrays:
                if arrays.zip is None or any(member.compress_type for member in arrays.zip.infolist()):
                    raise ValueError("it is compressed")
                document = json.loads(arrays["json"].tobytes(), object_hook=partial(_put_back, arrays))
            if document["format"] != FORMAT:
                raise UnreadableError(f"{name} has format {document['format']}, and this Highstreet reads {FORMAT}")
            return cls.model_validate(document["content"])
        except _FROM_DAMAGE as error:
            raise UnreadableError(f"{name} is damaged, or is no {cls.__name__}") from error

    def save(self, path: Path) -> None:
        write_atomically(path, self.pack())

    @classmethod
    def load(cls, path: Path) -> Self:
        with path.open("rb") as file:
            return cls._read(file, str(path))


def _put_back(arrays: Any, entry: dict[str, Any]) -> object:
    """A merchant's own mapping can have any keys, but its values are never text."""
    match entry:
        case {"$array": str(name)}:
            return arrays[name]
        case {"$bytes": str(name)}:
            return arrays[name].tobytes()
    return entry
