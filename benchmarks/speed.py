"""Time and memory of segmenting, beside one bare DINOv2 pass in transformers.

python benchmarks/speed.py VOC_FOLDER
"""

import importlib.util
import json
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from PIL import Image

import csli

PEER = """
import statistics, time, torch, transformers
model = transformers.Dinov2Model.from_pretrained("facebook/dinov2-small")
times = []
with torch.inference_mode():
    for _ in range(12):
        start = time.perf_counter()
        model(torch.randn(1, 3, 392, 518))
        times.append(time.perf_counter() - start)
print(statistics.median(times))
"""


def timed(function, *arguments):
    start = time.perf_counter()
    result = function(*arguments)
    return result, time.perf_counter() - start


def peer_seconds():
    if not importlib.util.find_spec("transformers"):
        sys.exit("The peer needs the `reference` extra.")
    command = [sys.executable, "-c", PEER]
    return float(subprocess.run(command, capture_output=True, check=True).stdout)


def size_of(path):
    with Image.open(path) as image:
        return image.size


def command_line(*pictures):
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("csli")
        command = [program, "segment", *pictures, "--out", Path(folder, "out.json")]
        subprocess.run(command, check=True, capture_output=True)


def main(folder):
    samples = csli.read_dataset(folder).split("val").samples
    paths = [sample.path for sample in samples if size_of(sample.path) == (500, 375)][:40]
    pipeline = csli.Pipeline()
    pipeline.segment(paths[0])
    whole, inference = [], []
    for path in paths:
        analysis, first = timed(pipeline.analyse, path)
        _, second = timed(analysis.segment)
        whole.append(first + second)
        inference.append(second)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    with tempfile.TemporaryDirectory() as scratch, Image.open(paths[0]) as image:
        large = Path(scratch, "large.jpg")
        image.resize((5656, 4242)).save(large)
        seconds = {
            "Python, 500x375": statistics.median(whole),
            "  of which inference": statistics.median(inference),
            "  slowest inference": max(inference),
            "Python, 24 MP": min(timed(pipeline.segment, large)[1] for _ in range(2)),
            "Command line, one picture, with start-up": timed(command_line, paths[0])[1],
            "Command line, each of 20": timed(command_line, *paths[:20])[1] / 20,
        }
    peer = peer_seconds()
    for name, value in {**seconds, "Peer: DINOv2-S at 392x518": peer}.items():
        print(f"{name:44}{value:7.3f} s {value / peer:6.2f} x peer")
    print(json.dumps({"peak MiB at 500x375": round(memory), "pictures": len(paths)}))


if __name__ == "__main__":
    main(sys.argv[1])
