"""The time for a picture with a taught model, in each domain.

python benchmarks/taught_speed.py DOMAINS [PEER_PYTHON]

The peer is one DINOv2-S pass in transformers, as in speed.py. Models learn from three pictures.
"""

import statistics
import subprocess
import sys
from pathlib import Path

import csli
from domains import domains
from speed import seconds
from table import print_row


def main(folder, peer=sys.executable):
    command = [peer, Path(__file__).with_name("reference.py"), "0"]
    dino = float(subprocess.check_output(command, stderr=subprocess.DEVNULL).split()[0])
    pipeline, times = csli.Pipeline(), []
    for name, train, val in domains(folder):
        lessons = [pipeline.study(*sample.load()) for sample in train.samples[:3]]
        taught = pipeline.with_model(csli.learn(lessons, train.categories))
        paths = [sample.path for sample in val.limited(5).samples]
        times.append(statistics.median(seconds(taught.segment, path) for path in paths))
        print_row(name, times[-1], "one DINOv2-S pass", dino)
    print_row("The median domain", statistics.median(times), "one DINOv2-S pass", dino)


if __name__ == "__main__":
    main(*sys.argv[1:])
