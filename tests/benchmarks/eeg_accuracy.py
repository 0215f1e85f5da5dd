"""Print the classifiers' accuracy on real EEG: ``python -m tests.benchmarks.eeg_accuracy``.

Each classifier is trained on one of a subject's two recordings and tested on the other, both ways.
SYMRIEM_DATA names the folder of the covariances; docs/statistics.md describes and credits them.
"""

import os
import sys
from pathlib import Path

import numpy as np
from pyriemann.classification import MDM

from symriem.stats import BayesClassifier

CLASSIFIERS = {
    "minimum distance to mean (pyRiemann)": MDM(),
    "`BayesClassifier()`": BayesClassifier(),
    "`BayesClassifier(separate_det=True)`": BayesClassifier(separate_det=True),
    "`BayesClassifier(2, random_state=0)`": BayesClassifier(2, random_state=0),
}


def accuracies(classifier, data):
    """For each subject, the accuracy after training on the first and on the second recording."""
    covs, labels, subjects, sessions = (data[k] for k in ("covs", "labels", "subject", "session"))
    for subject in np.unique(subjects):
        own = subjects == subject
        scores = []
        for session in np.unique(sessions[own]):
            train, test = own & (sessions == session), own & (sessions != session)
            classifier.fit(covs[train], labels[train])
            scores.append(classifier.score(covs[test], labels[test]))
        yield scores


def main():
    if "SYMRIEM_DATA" not in os.environ:
        sys.exit("Set SYMRIEM_DATA to the folder that holds ssvep_exo_spd24.npz.")
    data = dict(np.load(Path(os.environ["SYMRIEM_DATA"]) / "ssvep_exo_spd24.npz"))
    scores = {name: np.array([*accuracies(model, data)]) for name, model in CLASSIFIERS.items()}
    baseline = next(iter(scores.values()))
    print("| Classifier | First to second | Second to first | Mean | Difference |")
    print("|---|--:|--:|--:|--:|")
    for name, own in scores.items():
        gaps = (own - baseline).mean(axis=1)
        error = gaps.std(ddof=1) / np.sqrt(len(gaps))
        difference = "" if own is baseline else f"{gaps.mean():+.3f} ± {error:.3f}"
        figures = " | ".join(f"{score:.3f}" for score in (*own.mean(axis=0), own.mean()))
        print(f"| {name} | {figures} | {difference} |")


if __name__ == "__main__":
    main()
