"""The publishers' checkpoints: fetched once, or read from a folder that the user names."""

import io
import os
import ssl
from dataclasses import dataclass
from http.client import responses
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from csli.utils.errors import Cancelled, WeightsError
from csli.utils.files import file_digest
from csli.utils.progress import Progress

_FILE = "model.safetensors"


@dataclass(frozen=True)
class Checkpoint:
    title: str
    repository: str
    revision: str
    sha256: str

    @property
    def place(self) -> Path:
        """Where the file lies within a folder of weights."""
        return Path(self.repository.split("/")[1], _FILE)

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}/resolve/{self.revision}/{_FILE}"


DINO = Checkpoint(
    "DINOv2",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
)
SAM = Checkpoint(
    "SAM 2.1",
    "facebook/sam2.1-hiera-tiny",
    "de431c4043854a71d8101e17995dfe596bf101a5",
    "48c14467e5cf9e51870511feb72c89688e82dd74523142c0538b663e193ac2a7",
)
DETR = Checkpoint(
    "DETR",
    "facebook/detr-resnet-50",
    "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b",
    "830f5e2eeaada8c8c8281779dcc8ab12833972eb8514ed0a35be6c1d4420ad81",
)


def load_weights(
    checkpoint: Checkpoint, folder: Path | None, progress: Progress
) -> dict[str, np.ndarray]:
    """Read a checkpoint from `folder`, else from `CSLI_WEIGHTS`, else from Hugging Face."""
    named = folder or os.environ.get("CSLI_WEIGHTS")
    path = Path(named, checkpoint.place) if named else download(checkpoint, progress)
    if not path.is_file():
        raise WeightsError(f"{path}: no such file. Save {checkpoint.url} there.")
    is_whole = file_digest(path) == checkpoint.sha256
    if not is_whole and not named:
        path = download(checkpoint, progress, again=True)
        is_whole = file_digest(path) == checkpoint.sha256
    if not is_whole:
        raise WeightsError(
            f"{path}: damaged, or not the {checkpoint.title} weights. "
            f"Replace it with {checkpoint.url}"
        )
    return load_file(path)


def download(checkpoint: Checkpoint, progress: Progress, again: bool = False) -> Path:
    from huggingface_hub import hf_hub_download
    from tqdm import tqdm

    class Reporter(tqdm):
        def __init__(self, **options: Any) -> None:
            super().__init__(**options, file=io.StringIO())

        def update(self, n: float | None = 1) -> None:
            super().update(n)
            task = f"Downloading {checkpoint.title} ({self.total / 1e6:.0f} MB, once)"
            progress(task, self.n / self.total)

    progress(f"Fetching {checkpoint.title}", 0.0)
    try:
        path = hf_hub_download(
            checkpoint.repository,
            _FILE,
            revision=checkpoint.revision,
            force_download=again,
            token=False,
            tqdm_class=Reporter,
        )
    except Cancelled:
        raise
    except Exception as error:  # The hub's HTTP client has no common base for its failures.
        cause, remedy = _diagnosis(error)
        raise WeightsError(
            f"{checkpoint.title} is needed once and could not be downloaded ({cause}). {remedy}, "
            f"or save {checkpoint.url} as FOLDER/{checkpoint.place.as_posix()} and start with "
            "--weights FOLDER."
        ) from error
    return Path(path)


def _diagnosis(error: BaseException) -> tuple[str, str]:
    """The cause of a failed download, which the hub wraps in errors of its own, and its remedy."""
    from huggingface_hub.constants import HF_HUB_OFFLINE

    if HF_HUB_OFFLINE:
        return "offline mode is on", "Unset HF_HUB_OFFLINE and TRANSFORMERS_OFFLINE"
    chain = [error]
    while (inner := chain[-1].__cause__ or chain[-1].__context__) and inner not in chain:
        chain.append(inner)
    for link in chain:
        if status := getattr(getattr(link, "response", None), "status_code", None):
            cause = f"the server answered {status} {responses.get(status, '')}".strip()
            if status == 429 or status >= 500:
                return cause, "Try again in some minutes"
            return cause, "Check that no proxy, firewall or HF_ENDPOINT is in the way"
        if isinstance(link, ssl.SSLCertVerificationError):
            return "the server's certificate is not trusted", "Name your proxy's in SSL_CERT_FILE"
    if isinstance(error, OSError) and error.errno:
        return str(error.strerror), "Make room in Hugging Face's cache, or move it with HF_HOME"
    if any(
        (isinstance(link, OSError) and link.errno) or "Timeout" in type(link).__name__
        for link in chain
    ):
        return "no connection", "Connect to the internet and try again"
    return str(chain[-1]) or type(error).__name__, "Try again"
