"""Everything that a user can do to a sheet. Each function returns a new one."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import Any

from csli.data.dataset import MAX_OBJECTS
from csli.data.mask_index import MaskIndex
from csli.data.masks import Mask, overlaps, union
from csli.project.sheet import ALIKE, CHECKED, Item, Sheet, State, new_id
from csli.utils.errors import ProjectError

# A shape with this share of its pixels on other objects is meant to lie on them.
_MOSTLY = 0.5
_SAME_OUTLINE = 0.85
_WITHIN = 0.9


def obstacles(sheet: Sheet, target: Item, protect: bool) -> list[Mask]:
    """What paint for `target` must go around. Locked and hidden objects are always safe."""
    others = _neighbours(sheet, target)
    return [item.mask for item in others if protect or item.locked or item.hidden]


def _neighbours(sheet: Sheet, target: Item) -> list[Item]:
    """The other objects, but not those that the target lies on: its paint leaves them whole."""
    others = [item for item in sheet.objects if item.id != target.id]
    shared = [item.mask.intersection(target.mask) for item in others]
    is_on_top = sum(shared) >= _MOSTLY * target.mask.area
    return [o for o, pixels in zip(others, shared, strict=True) if not (pixels and is_on_top)]


def add_pixels(sheet: Sheet, target: Item, pixels: Mask, protect: bool = True) -> Sheet:
    """Add to an object, which may be new. Unless others are protected, they lose those pixels."""
    _require_unlocked([target])
    pixels = (pixels - target.mask).less(obstacles(sheet, target, protect))
    return _grown(sheet, target, pixels)


def add_regions(sheet: Sheet, target: Item, pixels: Mask, protect: bool = True) -> Sheet:
    """As `add_pixels`, but it overrules what the engine has only proposed."""
    _require_unlocked([target])
    pixels = pixels.less(obstacles(_firm(sheet), target, protect))
    grown = _grown(sheet, target, pixels - target.mask)
    before = {item.id: item.mask.area for item in sheet.objects if not item.confirmed}
    # What is left of a proposal that was mostly outlined again is only its rim.
    rims = [o for o in grown.objects if not o.confirmed and 2 * o.mask.area < before[o.id]]
    return grown.with_items(_removed(item) for item in rims)


def add_outline(sheet: Sheet, target: Item, pixels: Mask, protect: bool = True) -> Sheet:
    """As `add_regions`, but a new object inside others goes on top, and they stay whole."""
    if target.mask.area or not pixels.area:
        return add_regions(sheet, target, pixels, protect)
    firm = obstacles(_firm(sheet), target, protect)
    if overlaps([pixels], firm).max(initial=0) >= _SAME_OUTLINE:
        raise ProjectError("That object is outlined already. Select it to change it or its class.")
    is_on_proposal = protect and any(
        not item.confirmed
        and item.class_id != target.class_id
        and _WITHIN * pixels.area <= item.mask.intersection(pixels) < _MOSTLY * item.mask.area
        for item in sheet.objects
    )
    if is_on_proposal or pixels.less(firm).area <= (1 - _MOSTLY) * pixels.area:
        _require_room(sheet, target)
        return _edited(sheet, [_reshaped(target, pixels)])
    return add_regions(sheet, target, pixels, protect)


def add_polygon(sheet: Sheet, target: Item, pixels: Mask, protect: bool = True) -> Sheet:
    """As `add_pixels`, unless too little of a new object would be left: then as `add_outline`."""
    clear = pixels.less(obstacles(sheet, target, protect))
    is_covered = not target.mask.area and clear.area <= (1 - _MOSTLY) * pixels.area
    return (add_outline if is_covered else add_pixels)(sheet, target, pixels, protect)


def _firm(sheet: Sheet) -> Sheet:
    return replace(sheet, items=tuple(o for o in sheet.objects if o.confirmed or o.hidden))


def _require_room(sheet: Sheet, target: Item) -> None:
    if len(sheet.objects) >= MAX_OBJECTS and not sheet.get(target.id):
        raise ProjectError(f"a picture can hold at most {MAX_OBJECTS:,} objects")


def _grown(sheet: Sheet, target: Item, pixels: Mask) -> Sheet:
    if not pixels.area:
        return sheet
    _require_room(sheet, target)
    others = _neighbours(sheet, target)
    robbed = [
        _reshaped(o, o.mask - pixels, o.confirmed) for o in others if o.mask.intersection(pixels)
    ]
    return _edited(sheet, [*robbed, _reshaped(target, target.mask | pixels)])


def remove_pixels(sheet: Sheet, ids: Collection[int], pixels: Mask) -> Sheet:
    """An object that is erased completely counts as deleted."""
    touched = [item for item in _chosen(sheet, ids) if item.mask.intersection(pixels)]
    return _edited(
        sheet,
        [_reshaped(o, rest) if (rest := o.mask - pixels).area else _rejected(o) for o in touched],
    )


def change_ignored(sheet: Sheet, pixels: Mask, add: bool) -> Sheet:
    before = sheet.ignore or Mask.empty(sheet.shape)
    after = before | pixels if add else before - pixels
    if after.equals(before):
        return sheet
    return _touched(replace(sheet, ignore=after if after.area else None))


def reshape(
    sheet: Sheet, ids: Collection[int], change: Callable[[Mask], Mask], protect: bool = True
) -> Sheet:
    """Apply a function such as filling holes; what it adds obeys `protect`."""
    for item in _chosen(sheet, ids):
        if current := sheet.get(item.id):
            changed = change(current.mask)
            sheet = add_pixels(sheet, current, changed, protect)
            sheet = remove_pixels(sheet, [item.id], current.mask - changed)
    return sheet


def merge(sheet: Sheet, ids: list[int]) -> Sheet:
    """The first object takes in the others."""
    order = {key: place for place, key in enumerate(ids)}
    if len(chosen := sorted(_chosen(sheet, ids), key=lambda item: order[item.id])) < 2:
        return sheet
    whole = union((item.mask for item in chosen), sheet.shape)
    sheet = _recounted(sheet, gone=chosen[1:])
    return _edited(sheet, [_reshaped(chosen[0], whole), *map(_removed, chosen[1:])])


def split(sheet: Sheet, ids: Collection[int], cut: Callable[[Mask], list[Mask]]) -> Sheet:
    """`cut` gives an object's pieces, of which the first stays that object."""
    changed: list[Item] = []
    pieces: list[Item] = []
    for item in _chosen(sheet, ids):
        first, *rest = cut(item.mask)
        if rest:
            changed.append(_reshaped(item, first))
            pieces += [Item(item.class_id, piece) for piece in rest]
    return _edited(_recounted(sheet, added=pieces), changed + pieces) if pieces else sheet


def set_class(sheet: Sheet, ids: Collection[int], class_id: int) -> Sheet:
    others = [item for item in _chosen(sheet, ids) if item.class_id != class_id]
    return _edited(sheet, [_confirmed(item, class_id=class_id, score=1.0) for item in others])


def delete(sheet: Sheet, ids: Collection[int]) -> Sheet:
    chosen = _chosen(sheet, ids)
    return (
        _edited(_recounted(sheet, gone=chosen), list(map(_rejected, chosen))) if chosen else sheet
    )


def _recounted(sheet: Sheet, gone: Iterable[Item] = (), added: Iterable[Item] = ()) -> Sheet:
    """Fixed counts follow, or the engine would make up or merge other objects to meet them."""
    change = Counter(item.class_id for item in added)
    change.subtract(item.class_id for item in gone)
    counts = {key: min(max(n + change[key], 0), MAX_OBJECTS) for key, n in sheet.counts.items()}
    return replace(sheet, counts=counts)


def accept(sheet: Sheet, ids: Collection[int]) -> Sheet:
    return _edited(sheet, [_confirmed(item) for item in _among(sheet, ids) if not item.confirmed])


def set_locked(sheet: Sheet, ids: Collection[int], locked: bool) -> Sheet:
    chosen = [item for item in _among(sheet, ids) if item.locked != locked]
    return _edited(sheet, [_confirmed(item, locked=locked) for item in chosen])


def set_hidden(sheet: Sheet, ids: Collection[int], hidden: bool) -> Sheet:
    return sheet.with_items(replace(item, hidden=hidden) for item in _among(sheet, ids))


def scribble(sheet: Sheet, target: Item, pixels: Mask, include: bool) -> Sheet:
    """Say that some pixels are in or out of a proposed object, and leave the rest to the engine."""
    if target.confirmed:
        raise ProjectError(
            "scribbles steer proposed objects; correct a confirmed one with the brush"
        )
    pixels = pixels.less(item.mask for item in sheet.objects if item.confirmed)
    if not pixels.area:
        return sheet
    nothing = Mask.empty(sheet.shape)
    inside, outside = target.include or nothing, target.exclude or nothing
    if not include:
        if not (rest := target.mask - pixels).area:
            return delete(sheet, [target.id])
        return _edited(
            sheet, [replace(target, mask=rest, include=inside - pixels, exclude=outside | pixels)]
        )
    robbed = [
        _reshaped(item, item.mask - pixels, confirm=False)
        for item in sheet.objects
        if item.mask.intersection(pixels)
    ]
    grown = replace(
        target, mask=target.mask | pixels, include=inside | pixels, exclude=outside - pixels
    )
    return _edited(sheet, [*robbed, grown])


def set_count(sheet: Sheet, class_id: int, count: int | None) -> Sheet:
    """None leaves the count to inference. A done picture is reopened, so that it can change."""
    counts = {key: n for key, n in {**sheet.counts, class_id: count}.items() if n is not None}
    released = [_released(item) for item in sheet.objects if item.class_id == class_id]
    return ask_engine(replace(sheet, counts=counts).with_items(released))


def forget_deletions(sheet: Sheet) -> Sheet:
    return ask_engine(replace(sheet, items=tuple(map(_released, sheet.objects))))


def ask_engine(sheet: Sheet) -> Sheet:
    return replace(
        sheet, stale=True, state=State.FLAGGED if sheet.state is State.FLAGGED else State.EDITED
    )


def replace_proposed(sheet: Sheet, found: Iterable[Item]) -> Sheet:
    """Accept objects from elsewhere, such as an experiment, in place of the proposed ones."""
    kept = [item for item in sheet.items if item.confirmed or item.rejected]
    kept += [item for item in sheet.objects if item.is_settled and not item.confirmed]
    settled = MaskIndex(item.mask for item in kept)
    fresh = [_confirmed(item, mask=settled.cut_from(item.mask), id=new_id()) for item in found]
    return _touched(replace(sheet, items=tuple(kept)).with_items(fresh))


def propose_alike(sheet: Sheet, class_ids: Collection[int], found: Iterable[Item]) -> Sheet:
    """Put objects like the user's examples in place of these classes' proposed ones.

    They are only proposed, but the engine, which may not know their class, leaves them alone.
    """
    firm = [o for o in sheet.items if o.confirmed or o.rejected or o.include or o.exclude]
    taken, fresh = MaskIndex(item.mask for item in firm), []
    for item in found:
        if 2 * (mask := taken.cut_from(item.mask)).area > item.mask.area:
            fresh.append(replace(item, mask=mask, confirmed=False, extra={ALIKE: True}))
    if not fresh:
        return sheet
    if len(sheet.objects) + len(fresh) > MAX_OBJECTS:
        raise ProjectError(f"a picture can hold at most {MAX_OBJECTS:,} objects")
    claimed, yielding = MaskIndex(item.mask for item in fresh), []
    for item in set(sheet.objects) - set(firm):
        rest = claimed.cut_from(item.mask)
        is_displaced = item.class_id in class_ids or 2 * rest.area < item.mask.area
        yielding.append(_removed(item) if is_displaced else replace(item, mask=rest))
    counts = {key: count for key, count in sheet.counts.items() if key not in class_ids}
    return _edited(replace(sheet, counts=counts), [*yielding, *fresh])


def mark_done(sheet: Sheet) -> Sheet:
    confirmed = sheet.with_items(_confirmed(item, hidden=False) for item in sheet.objects)
    return replace(confirmed, state=State.DONE, stale=False)


def set_flag(sheet: Sheet, flagged: bool) -> Sheet:
    return replace(sheet, state=State.FLAGGED if flagged else State.EDITED)


def join_stuff(sheet: Sheet, stuff: Collection[int]) -> Sheet:
    """A class of stuff has one confirmed region in a picture."""
    for class_id in stuff:
        regions = [
            o for o in sheet.objects if o.class_id == class_id and o.confirmed and not o.locked
        ]
        sheet = replace(merge(sheet, [item.id for item in regions]), counts=sheet.counts)
    return sheet


def _chosen(sheet: Sheet, ids: Collection[int]) -> list[Item]:
    return _require_unlocked(_among(sheet, ids))


def _among(sheet: Sheet, ids: Collection[int]) -> list[Item]:
    wanted = set(ids)
    return [item for item in sheet.objects if item.id in wanted]


def _require_unlocked(items: list[Item]) -> list[Item]:
    if any(item.locked for item in items):
        raise ProjectError("that object is locked; unlock it to change it")
    return items


def _confirmed(item: Item, **changes: Any) -> Item:
    return replace(_released(item), confirmed=True, include=None, exclude=None, **changes)


def _released(item: Item) -> Item:
    return replace(item, extra=item.extra_without(ALIKE)) if ALIKE in item.extra else item


def _reshaped(item: Item, mask: Mask, confirm: bool = True) -> Item:
    if confirm:
        extra = item.extra_without("outline", ALIKE, CHECKED)
        return _confirmed(item, mask=mask, score=1.0, extra=extra)
    return replace(item, mask=mask, include=item.include and item.include & mask)


def _rejected(item: Item) -> Item:
    return replace(item, rejected=True, include=None, exclude=None)


def _removed(item: Item) -> Item:
    return replace(item, mask=Mask.empty(item.mask.shape))


def _edited(sheet: Sheet, changed: list[Item]) -> Sheet:
    return _touched(sheet.with_items(changed)) if changed else sheet


def _touched(sheet: Sheet) -> Sheet:
    """A done picture stays done while it is corrected, and the engine stays away from it."""
    if sheet.state is State.DONE and all(item.confirmed for item in sheet.objects):
        return sheet
    return ask_engine(sheet)


def clear_of_things(region: Mask, sheet: Sheet, stuff: Collection[int]) -> Mask:
    """Stuff goes around proposed things, whose outlines are finer than a region's.

    One that makes up most of the region is what the user means to overrule.
    """
    things = (item.mask for item in sheet.objects if item.class_id not in stuff)
    return region.less(mask for mask in things if 2 * mask.intersection(region) < region.area)
