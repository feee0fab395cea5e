"""A download that breaks off, and a cache that is damaged."""

import os
import random
import shutil
import threading
from dataclasses import replace
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from safetensors.numpy import save

from csli.networks.weights import DINO, load_weights
from csli.utils.errors import Cancelled, WeightsError
from csli.utils.files import cache_folder
from csli.utils.progress import silent

VALUES = np.arange(6_000_000, dtype=np.float32)
CONTENT = save({"values": VALUES})
CHECKPOINT = replace(DINO, sha256=sha256(CONTENT).hexdigest())


class Hub(BaseHTTPRequestHandler):
    """Enough of Hugging Face to serve one file, of which it sends only so many bytes."""

    reach = len(CONTENT)

    def do_HEAD(self, start=0):
        self.send_response(206 if start else 200)
        self.send_header("ETag", f'"{CHECKPOINT.sha256}"')
        self.send_header("X-Repo-Commit", CHECKPOINT.revision)
        self.send_header("Content-Length", str(len(CONTENT) - start))
        self.end_headers()

    def do_GET(self):
        start = int(self.headers.get("Range", "=0-").split("=")[1].split("-")[0])
        self.do_HEAD(start)
        self.wfile.write(CONTENT[start : self.reach])

    def log_message(self, *arguments):
        pass


def failure_of(progress=silent):
    try:
        assert np.array_equal(load_weights(CHECKPOINT, None, progress)["values"], VALUES)
    except (WeightsError, Cancelled) as error:
        return error
    return None


def check_download(folder, share):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.handle_error = lambda *_: None
    threading.Thread(target=server.serve_forever, daemon=True).start()
    # huggingface_hub reads these when it is imported, which the first download does.
    os.environ.update(HF_ENDPOINT=f"http://127.0.0.1:{server.server_port}", NO_PROXY="127.0.0.1")
    os.environ.update(HF_HOME=str(folder), HF_HUB_CACHE=str(folder / "hub"), HF_HUB_OFFLINE="0")
    os.environ.pop("CSLI_WEIGHTS", None)

    def cancel(task, fraction):
        if fraction > 0:
            raise Cancelled

    assert isinstance(failure_of(cancel), Cancelled)
    Hub.reach = len(CONTENT) // 2
    assert "could not be downloaded" in str(failure_of())
    Hub.reach = len(CONTENT)
    assert failure_of() is None
    [saved] = folder.glob("hub/*/snapshots/*/*")
    saved.write_bytes(CONTENT[:1000])
    assert failure_of() is None, "a damaged download is fetched again"
    server.shutdown()
    server.server_close()
    assert failure_of() is None, "once it is there, no connection is needed"
    assert not list(folder.rglob("*.incomplete"))


def check_damaged_cache(folder, share):
    from skimage import data

    import csli
    from csli.io.cache import DiskCache

    def objects():
        found = csli.Pipeline(disk_cache=DiskCache()).segment(data.chelsea())
        return [(item.category, item.mask.area, item.score) for item in found]

    def flip(path):
        content = bytearray(path.read_bytes())
        content[random.Random(0).randrange(len(content) // 2, len(content) * 3 // 4)] ^= 0x40
        path.write_bytes(content)

    os.environ["CSLI_CACHE"] = str(folder / "cache")
    assert (expected := objects())
    for damage in (flip, lambda path: os.truncate(path, path.stat().st_size // 2)):
        for path in [path for path in cache_folder().rglob("*") if path.is_file()]:
            damage(path)
        assert objects() == expected
    shutil.rmtree(cache_folder())
    cache_folder().write_text("a file where the folder should be")
    assert objects() == expected
