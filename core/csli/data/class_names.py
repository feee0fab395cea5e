"""The everyday classes that the starter knows, and the other names that people give them."""

import re
from collections.abc import Iterable

EVERYDAY = (
    *("person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat"),
    *("traffic light", "fire hydrant", "stop sign", "parking meter", "bench", "bird", "cat"),
    *("dog", "horse", "sheep", "cow", "elephant", "bear", "zebra", "giraffe", "backpack"),
    *("umbrella", "handbag", "tie", "suitcase", "frisbee", "skis", "snowboard", "sports ball"),
    *("kite", "baseball bat", "baseball glove", "skateboard", "surfboard", "tennis racket"),
    *("bottle", "wine glass", "cup", "fork", "knife", "spoon", "bowl", "banana", "apple"),
    *("sandwich", "orange", "broccoli", "carrot", "hot dog", "pizza", "donut", "cake", "chair"),
    *("couch", "potted plant", "bed", "dining table", "toilet", "tv", "laptop", "mouse"),
    *("remote", "keyboard", "cell phone", "microwave", "oven", "toaster", "sink"),
    *("refrigerator", "book", "clock", "vase", "scissors", "teddy bear", "hair drier"),
    *("toothbrush",),
)
"""COCO's, in its order."""
VOC = (
    *("aeroplane", "bicycle", "bird", "boat", "bottle", "bus", "car", "cat", "chair", "cow"),
    *("diningtable", "dog", "horse", "motorbike", "person", "pottedplant", "sheep", "sofa"),
    *("train", "tvmonitor"),
)
_SYNONYMS = {
    "aeroplane": "airplane",
    "doughnut": "donut",
    "fridge": "refrigerator",
    "hairdryer": "hairdrier",
    "mobilephone": "cellphone",
    "motorbike": "motorcycle",
    "people": "person",
    "sofa": "couch",
    "television": "tv",
    "tvmonitor": "tv",
}


def spelling_key(name: str) -> str:
    """The same for "Dining_Table" and "dining table", and for "sofa" and "couch"."""
    key = re.sub(r"[\s_-]", "", name.casefold())
    return _SYNONYMS.get(key, key)


def counterparts(names: Iterable[str], others: Iterable[str]) -> dict[str, str]:
    """For those of `names` that have one: the same name among `others`, or else a synonym."""
    names, exact = list(names), dict.fromkeys(others)
    own = set(names)
    spare = {spelling_key(other): other for other in reversed(exact) if other not in own}
    found = {name: name if name in exact else spare.pop(spelling_key(name), "") for name in names}
    return {name: other for name, other in found.items() if other}
