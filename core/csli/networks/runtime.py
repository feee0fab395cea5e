"""Sessions on graphs that are assembled once and cached, and the pixels that they take."""

from __future__ import annotations

import hashlib
import os
import threading
from collections.abc import Callable
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from csli.utils.errors import CsliError
from csli.utils.files import atomic_write, cache_folder, file_digest
from csli.utils.priority import at_low_priority, giving_way
from csli.utils.threads import named_threads

if TYPE_CHECKING:
    from onnxruntime import InferenceSession

# Raise this when a graph changes, so that cached ones are assembled again.
_GRAPH_VERSION = 3
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)[:, None, None] * 255
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)[:, None, None] * 255
# Only packages that a user chooses have these. Core ML, which every Mac has, lacks our operators.
_GPU_PROVIDERS = ("CUDAExecutionProvider", "MIGraphXExecutionProvider", "DmlExecutionProvider")
_CPU = "CPUExecutionProvider"
# DirectML forbids two threads to run one session.
_direct_ml = threading.Lock()


def provider() -> str:
    """The one that `CSLI_PROVIDER` names, else an installed one for a GPU, else the CPU."""
    import onnxruntime  # Only now, since some sources need no network.

    installed = onnxruntime.get_available_providers()
    if (named := os.environ.get("CSLI_PROVIDER")) and named not in installed:
        raise CsliError(f"CSLI_PROVIDER is {named}, but onnxruntime has {', '.join(installed)}")
    return named or next((name for name in _GPU_PROVIDERS if name in installed), _CPU)


def is_rounded(exact: bool) -> bool:
    """The 8-bit products are quick only on a CPU."""
    return not exact and provider() == _CPU


def open_session(
    name: str, assemble: Callable[[], bytes], modest: bool = False
) -> InferenceSession:
    """Open the cached graph `name`, assembling it first if it is absent or damaged.

    A `modest` session's threads give way to others.
    """
    graph = _cached_graph(cache_folder() / "networks", f"{name}-{_GRAPH_VERSION}", assemble)
    return at_low_priority(lambda: _start(graph)) if modest else _start(graph)


def _cached_graph(folder: Path, name: str, assemble: Callable[[], bytes]) -> str | bytes:
    """A file's name ends in its digest, since a graph with damaged weights would still run."""
    for path in folder.glob(f"{name}.*.onnx"):
        with suppress(CsliError):
            if path.suffixes[-2] == f".{file_digest(path)[:16]}":
                return str(path)
    graph = assemble()
    path = folder / f"{name}.{hashlib.sha256(graph).hexdigest()[:16]}.onnx"
    # Without a cache, the graph is only assembled again at the next start.
    with suppress(OSError, CsliError):
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_write(path) as file:
            file.write(graph)
        return str(path)
    return graph


def _start(graph: str | bytes) -> InferenceSession:
    from onnxruntime import InferenceSession, SessionOptions

    options = SessionOptions()
    options.intra_op_num_threads = named_threads()
    options.log_severity_level = 4
    # Each session has its own threads, and idle ones that spin would slow the next network.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # Patterns are planned for each input shape, and pictures come in many.
    options.enable_mem_pattern = False
    # If a GPU's provider cannot start, onnxruntime says so and goes on with the next.
    return InferenceSession(graph, options, providers=list(dict.fromkeys([provider(), _CPU])))


def run(
    session: InferenceSession, feed: dict[str, np.ndarray], outputs: list[str] | None = None
) -> list[np.ndarray]:
    """The named outputs, or all in the graph's order."""
    with _direct_ml if "DmlExecutionProvider" in session.get_providers() else nullcontext():
        return giving_way(lambda: session.run(outputs, feed))


def normalised_pixels(picture: np.ndarray, height: int, width: int) -> np.ndarray:
    """An RGB picture resized and standardised, as (1, 3, height, width)."""
    resized = Image.fromarray(picture).resize((width, height), Image.Resampling.BICUBIC)
    planes = np.asarray(resized).transpose(2, 0, 1).astype(np.float32, order="C")
    return ((planes - _MEAN) / _DEVIATION)[None]
