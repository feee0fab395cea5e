"""What inference is worth: against greedy selection on the same evidence, and part by part.

python benchmarks/inference.py DATA

DATA holds `domains`, `nuclei`, `voc` and `coco-val`. Models learn from `train`, and every `val`
picture is scored, at the evidence's size. The greedy baselines are tuned on those very pictures.
The rows that leave a part out give the change in PQ, on every fourth picture.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

import csli
from csli.inference.run import last_step
from csli.metrics.panoptic import Tally
from csli.workflows.evaluation import counts_of
from domains import domains, print_row

POOR = ("car-parts", "facades", "potholes", "seedlings")
GREEDY = [
    csli.Settings(method=method, seed_score=least)
    for method in ("nms", "nested", "sequential")
    for least in (0.2, 0.3, 0.4, 0.45, 0.5, 0.6)
]
WITHOUT = {
    "count search": {"count_search": False},
    "the k-means start": {"kmeans_start": False},
    "EM": {"em": False},
    "mutual exclusion": {"mutual_exclusion": False},
    "the convex warm start": {"warm_start": False},
    "pruning": {"pruning": False},
    "branch and bound": {"branch_and_bound": False},
    "g": {"bias_correction": False},
    "the seed start": {"seed_start": False},
    "the seed prior": {"seed_prior": False},
    "shrinking to the seed": {"shrink_to_seed": False},
    "weights by score": {"score_weights": False},
    "discounting duplicates": {"duplicate_weights": False},
    "the class fraction": {"class_fraction": 0.0},
    "the least confidence": {"least_confidence": 0.0},
}


def sets(folder):
    """The name, pipeline and scored pictures of each."""
    pipeline, nuclei = csli.Pipeline(), csli.read_dataset(folder / "nuclei")
    for name, train, val in (
        *domains(folder / "domains"),
        ("nuclei", nuclei.split("train"), nuclei.split("val")),
    ):
        yield name, lambda train=train: pipeline.with_model(csli.train(train)), val
    for name, val in (
        ("voc", csli.read_dataset(folder / "voc").split("val")),
        ("coco-val", csli.read_dataset(folder / "coco-val")),
    ):
        yield name, lambda val=val: pipeline.only(c.name for c in val.categories), val


def cases_of(pipeline, val):
    pairs = ((pipeline.analyse(p).evidence, truth) for p, truth in (s.load() for s in val.samples))
    return val.categories, [(evidence, truth.resized(evidence.shape)) for evidence, truth in pairs]


def quality(categories, cases, settings, counted=False):
    tally = Tally(categories)
    for evidence, truth in cases:
        counts = counts_of(truth, evidence.categories) if counted else None
        tally.add(list(last_step(csli.infer(evidence, counts, settings)).labelled.values()), truth)
    return tally.summary()["PQ"]


def measure(categories, cases):
    default = csli.Settings()
    rows = {"Inference": quality(categories, cases, default)}
    rows["With the true counts"] = quality(categories, cases, default, counted=True)
    usual = quality(categories, some := cases[::4], default)
    for title, changes in WITHOUT.items():
        rows[f"Without {title}"] = quality(categories, some, replace(default, **changes)) - usual
    return rows, [quality(categories, cases, settings) for settings in GREEDY]


def report(results):
    names, greedy = list(results), np.array([own for _, own in results.values()])
    rows = {title: [own[title] for own, _ in results.values()] for title in results[names[0]][0]}
    best = GREEDY[greedy.mean(axis=0).argmax()]
    rows[f"Greedy, {best.method} at {best.seed_score}"] = greedy[:, GREEDY.index(best)]
    rows["Greedy, tuned for each set"] = greedy.max(axis=1)
    print("| PQ | Mean | Poor proposals |", *(f"{name} |" for name in names))
    for title, row in rows.items():
        poor = [value for name, value in zip(names, row, strict=True) if name in POOR]
        print_row(title, [np.mean(row), np.mean(poor), *row])


if __name__ == "__main__":
    report({name: measure(*cases_of(make(), val)) for name, make, val in sets(Path(sys.argv[1]))})
