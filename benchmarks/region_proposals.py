"""Inference with and without regions among the proposals, on a data set's training pictures.

python benchmarks/region_proposals.py DATASET MODEL
"""

import sys
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import csli
from csli.io.cache import DiskCache


def main(folder, model):
    dataset = csli.read_dataset(folder).for_training()
    scored = replace(dataset, samples=dataset.samples[1::2]).limited(60)
    with TemporaryDirectory() as scratch:
        cache = DiskCache(Path(scratch))
        for name, proposers in (("Without", []), ("With", [csli.RegionFinder(disk_cache=cache)])):
            pipeline = csli.Pipeline(model, disk_cache=cache, proposers=proposers)
            print(name, csli.evaluate(scored, pipeline).summary())


if __name__ == "__main__":
    main(*sys.argv[1:])
