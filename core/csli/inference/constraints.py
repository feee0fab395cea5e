"""What the user has said about a picture. Masks may be of any size; they are stretched to fit."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from csli.data.dataset import MAX_OBJECTS, Object
from csli.data.masks import Mask
from csli.utils.errors import CsliError


@dataclass(frozen=True, eq=False)
class Hint:
    """Scribbles in and out of one object, which lies about where `mask` does."""

    category: str
    mask: Mask
    include: Mask
    exclude: Mask


@dataclass(frozen=True)
class Constraints:
    counts: Mapping[str, int] = field(default_factory=dict)
    """The number of objects of each named class. Other classes are counted by inference."""
    ignored: frozenset[int] = frozenset()
    """Ids of proposals that take no part."""
    scores: Mapping[tuple[int, str], float] = field(default_factory=dict)
    """Scores that replace the predicted ones, by proposal id and class."""
    confirmed: tuple[Object, ...] = ()
    """Objects that inference leaves to the user. They count toward a fixed count."""
    deleted: tuple[Object, ...] = ()
    """Nothing is found in their place."""
    hints: tuple[Hint, ...] = ()

    def __post_init__(self) -> None:
        for name, count in self.counts.items():
            if not 0 <= count <= MAX_OBJECTS:
                raise CsliError(f"the count of {name} must be from 0 to {MAX_OBJECTS}, not {count}")
        if not all(0 <= score <= 1 for score in self.scores.values()):
            raise CsliError("a proposal's score must be from 0 to 1")
