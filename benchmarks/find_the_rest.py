"""Find the rest from one example, against a model of five finished pictures.

python benchmarks/find_the_rest.py DOMAINS [--limit 4]

Of the val pictures with three or more objects of one class, the first few are used. The example is
the object of median size, and both are scored on the other objects of that class.
"""

import argparse
from collections import Counter
from dataclasses import replace
from itertools import islice

import numpy as np

import csli
from csli.metrics.panoptic import Tally
from domains import domains, print_row


def cases(dataset):
    for sample in dataset.samples:
        truth = sample.annotation()
        for name, count in Counter(item.category for item in truth.objects).most_common(1):
            if count >= 3:
                own = sorted(
                    (o for o in truth.objects if o.category == name), key=lambda o: o.mask.area
                )
                example = own.pop(count // 2)
                yield sample.path, example, replace(truth, objects=tuple(own))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("domains")
    parser.add_argument("--limit", type=int, default=4)
    options, pipeline, rows = parser.parse_args(), csli.Pipeline(), []
    print("| PQ | Find the rest | A model of five pictures |")
    for name, train, val in domains(options.domains):
        if not (chosen := list(islice(cases(val), options.limit))):
            continue
        lessons = [pipeline.study(*sample.load()) for sample in train.samples[:5]]
        taught = pipeline.with_model(csli.learn(lessons, train.categories))
        tallies = Tally(val.categories), Tally(val.categories)
        for path, example, truth in chosen:
            tallies[0].add(pipeline.find_more(path, [example]), truth)
            found = taught.analyse(path).segment(csli.Constraints(confirmed=(example,)))
            tallies[1].add([item for item in found if item.category == example.category], truth)
        rows.append([tally.summary()["PQ"] for tally in tallies])
        print_row(name, rows[-1])
    print_row("Mean", np.mean(rows, axis=0))


if __name__ == "__main__":
    main()
