"""What models and galleries are stored as: safetensors, with a JSON header that has a version."""

from __future__ import annotations

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from pirtrack.errors import DamagedError, InputError


class TensorFormat(NamedTuple):
    kind: str
    version: int
    made_by: str
    """The command that makes such a file."""

    def content(self, header: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> bytes:
        metadata = {f"pirtrack.{self.kind}": json.dumps({"version": self.version, **header})}
        return save({name: np.ascontiguousarray(array) for name, array in arrays.items()}, metadata)

    @contextmanager
    def reading(self, path: str | Path) -> Iterator[tuple[dict[str, Any], dict[str, np.ndarray]]]:
        """The header and the arrays. If the block finds a part missing or misshapen, the file is called damaged."""
        if not Path(path).is_file():
            raise InputError(f"{path}: there is no such {self.kind}; `pirtrack {self.made_by}` makes one")
        Path(path).open("rb").close()  # safetensors reports a file that may not be read as missing
        try:
            with safe_open(str(path), "numpy") as file:
                header, names = json.loads((file.metadata() or {})[f"pirtrack.{self.kind}"]), file.keys()
                if header["version"] != self.version:
                    raise InputError(f"{path}: has format version {header['version']}; upgrade pirtrack to read it")
                arrays = {name: file.get_tensor(name) for name in names}
            yield header, arrays
        except InputError:
            raise
        except (SafetensorError, AttributeError, KeyError, TypeError, ValueError):
            raise DamagedError(
                f"{path}: is not a {self.kind} made by `pirtrack {self.made_by}`, or is damaged"
            ) from None
