"""A run's evidence and steps as one `.npz` file."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from csli.archive import Archive
from csli.dataset import Category, Object
from csli.errors import CsliError
from csli.evidence import Evidence, NoiseModel, Proposal
from csli.inference.partition import Partition
from csli.inference.scene import Observations, Scene
from csli.inference.settings import Constraints, Settings
from csli.inference.steps import CountTest, ObjectState, Step, Support
from csli.masks import Mask

_ARCHIVE = Archive("run", 1, CsliError)
# The only types that a file can ask for.
_RECORDS = {
    record.__name__: record
    for record in (
        *(Category, Object, Mask, Evidence, NoiseModel, Proposal, Constraints, Settings),
        *(Partition, Observations, Scene, Step, CountTest, ObjectState, Support),
    )
}


def save_steps(path: Path, steps: Sequence[Step]) -> None:
    """A user's own terms are code, and are left out; the energies that they added are kept."""
    scene = replace(steps[0].scene, terms=())
    writer = _Writer()
    root = writer.encode(tuple(replace(step, scene=scene) for step in steps))
    _ARCHIVE.write(path, {"records": writer.records, "steps": root}, writer.arrays)


def load_steps(path: Path) -> tuple[Step, ...]:
    with _ARCHIVE.read(path) as (header, arrays):
        records: list[Any] = []
        for name, values in header["records"]:
            decoded = {key: _decode(value, records, arrays) for key, value in values.items()}
            records.append(_RECORDS[name](**decoded))
        return _decode(header["steps"], records, arrays)


class _Writer:
    """Lists each record once, after those that it refers to, so that sharing is kept."""

    def __init__(self) -> None:
        self.records: list[tuple[str, dict[str, Any]]] = []
        self.arrays: dict[str, np.ndarray] = {}
        self._places: dict[int, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            name = f"array{len(self.arrays)}"
            self.arrays[name] = value
            return {"array": name}
        if is_dataclass(value):
            if id(value) not in self._places:
                parts = {f.name: self.encode(getattr(value, f.name)) for f in fields(value)}
                self._places[id(value)] = len(self.records)
                self.records.append((type(value).__name__, parts))
            return {"record": self._places[id(value)]}
        if isinstance(value, Mapping):
            return {"pairs": [[self.encode(k), self.encode(v)] for k, v in value.items()]}
        if isinstance(value, set | frozenset):
            return {"set": [self.encode(item) for item in value]}
        if isinstance(value, tuple | list):
            return [self.encode(item) for item in value]
        return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, records: list[Any], arrays: Mapping[str, np.ndarray]) -> Any:
    match value:
        case list():
            return tuple(_decode(item, records, arrays) for item in value)
        case {"array": name}:
            return arrays[name]
        case {"record": place}:
            return records[place]
        case {"pairs": pairs}:
            return dict(_decode(pairs, records, arrays))
        case {"set": items}:
            return frozenset(_decode(items, records, arrays))
    return value
