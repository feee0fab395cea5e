"""A run's evidence and steps as one `.npz` file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from csli.data.dataset import Category, Object
from csli.data.evidence import Evidence, NoiseModel, Proposal
from csli.data.masks import Mask
from csli.inference.apply_constraints import Pin
from csli.inference.constraints import Constraints, Hint
from csli.inference.partition import Partition
from csli.inference.scene import Observations, Scene
from csli.inference.settings import Settings
from csli.inference.steps import CountTest, ObjectState, Step, Support
from csli.utils.serialization import Arrays, RecordFile, decoded

_TYPES = (
    *(Category, Object, Mask, Evidence, NoiseModel, Proposal, Constraints, Hint, Pin),
    *(Settings, Partition, Observations, Scene, Step, CountTest, ObjectState, Support),
)


def _before_seed_prior(header: dict[str, Any], arrays: Arrays) -> Any:
    """Versions 1 to 3 compared counts by eq. 22 alone, and their proposals had a mask quality."""

    def settings(**others: Any) -> Settings:
        return Settings(**others, seed_prior=False)

    def proposal(mask_quality: float = 1.0, **others: Any) -> Proposal:
        return Proposal(**others)

    makers: dict[str, Any] = {kind.__name__: kind for kind in _TYPES}
    makers.update(Settings=settings, Proposal=proposal)
    return decoded(header, arrays, makers)


_RUN = RecordFile("run", 4, _TYPES, migrations=dict.fromkeys((1, 2, 3), _before_seed_prior))


def save_steps(path: Path, steps: Sequence[Step]) -> None:
    """A user's own terms are code, and are left out; the energies that they added are kept."""
    scenes = {step.scene: replace(step.scene, terms=()) for step in steps}
    _RUN.save(path, tuple(replace(step, scene=scenes[step.scene]) for step in steps))


def load_steps(path: Path) -> tuple[Step, ...]:
    *steps, last = _RUN.load(path)
    # Before version 3 a run had one round, and no step said that it was the result.
    return *steps, replace(last, is_result=last.kind == "label")
