"""Fit the score's last calibration on the real sites' labels, and measure it with each site left out.

`python -m training.calibration HOMES` crawls each site into that folder, unless its home is there from an earlier run.
"""

import argparse
import importlib
import json
import lzma
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy.stats import mannwhitneyu

from bicrawl_lib import Corpus
from bicrawl_lib.alignment.aligned_document import trimmed_pair
from bicrawl_lib.alignment.aligner import Group, Signed, align_with_signs
from bicrawl_lib.alignment.arrays import Floats
from bicrawl_lib.alignment.calibration import SIGNS, WEIGHTS, calibrated, design
from bicrawl_lib.alignment.lexicon.translations import Lexicon
from bicrawl_lib.alignment.model.network import chance
from bicrawl_lib.cleaning.filters import pair_id, reason_to_drop
from bicrawl_lib.extract.stored_text import Content
from bicrawl_lib.pairing import recognition
from bicrawl_lib.pairing.main_text import Prose, text_of
from bicrawl_lib.pairing.similarity import Sketcher
from bicrawl_lib.store import pages, sites
from training import scoring

RIDGE = 0.1
NEWTON_STEPS = 10


def _groups(corpus: Corpus) -> Iterator[tuple[int, Signed]]:
    """Those of a home's page pairs that cleaning lets through, each with its pair's id."""
    db, [pair] = corpus.db, corpus.settings.pairs
    lexicon, texts = Lexicon.load(pair), []
    for site_id, *ids in db.rows("SELECT site_id, src_id, tgt_id FROM page_pairs WHERE NOT retired"):
        boilerplate = sites.boilerplate(db, site_id)
        prose = {
            key: Prose(Content(**its), boilerplate, corpus.settings.wanted) for key, its in pages.contents(db, ids)
        }
        if ids[0] == ids[1]:
            trial = recognition.one_page(prose[ids[0]], Sketcher(lexicon))
        else:
            trial = recognition.two_pages(prose[ids[0]], prose[ids[1]], recognition.Likeness(), named=True)
        if trial:
            texts.append((text_of(trial.src, pair.src), text_of(trial.tgt, pair.tgt)))
    for both, groups in zip(texts, align_with_signs(texts, lexicon), strict=True):
        for group in groups:
            src, tgt = trimmed_pair(*both, Group(*group[:3]), pair)
            if group.signs and not reason_to_drop(src, tgt, pair):
                yield pair_id(src, tgt), group


def _labelled(testweb: Path, homes: Path) -> Iterator[tuple[str, Signed, bool]]:
    """Each labelled pair that the crawl still gives: its site, its best group, and whether it is right."""
    sys.path.insert(0, str(testweb))
    serving, load = importlib.import_module("run").serving, importlib.import_module("pack").load
    labels = [
        json.loads(line) for line in lzma.decompress((testweb / "real/labels.jsonl.xz").read_bytes()).splitlines()
    ]
    for name in sorted({label["pack"] for label in labels}):
        path, home = testweb / "real" / f"{name}.tar.xz", homes / name
        if not home.exists():
            with serving(path, []) as proxy, Corpus(home, pair=load(path).pair, proxy=proxy, delay=0) as corpus:
                corpus.run(load(path).seeds, progress=False)
        with Corpus(home) as corpus:
            best = dict(sorted(_groups(corpus), key=lambda found: found[1].score))
        for label in labels:
            if label["pack"] == name and (group := best.get(pair_id(label["src"], label["tgt"]))):
                yield name.partition(".")[0], group, label["label"] == "right"


def fit(rows: Floats, right: Floats) -> Floats:
    """Logistic regression."""
    weights = np.zeros(rows.shape[1])
    for _ in range(NEWTON_STEPS):
        chances = chance(rows @ weights)
        curvature = (rows.T * chances * (1 - chances)) @ rows + RIDGE * np.eye(len(weights))
        weights -= np.linalg.solve(curvature, rows.T @ (chances - right) + RIDGE * weights)
    return weights


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.calibration", description=__doc__)
    parser.add_argument("homes", type=Path)
    parser.add_argument("--shared", type=Path, default=Path("../shared"))
    args = parser.parse_args()
    names, groups, marks = zip(*_labelled(args.shared / "testweb", args.homes), strict=True)
    site, right = np.array(names), np.array(marks)
    rows, scores = design([group.score for group in groups], [group.signs for group in groups]), np.zeros(len(right))
    for name in set(names):
        scores[site == name] = calibrated(rows[site == name], fit(rows[site != name], right[site != name]))
    print(scoring.calibration(list(zip(scores, right, strict=True))))
    for name, values in (("the aligner's score", rows[:, 1]), ("calibrated", scores)):
        print(
            f"AUC, {name}: {mannwhitneyu(values[right], values[~right]).statistic / right.sum() / (~right).sum():.3f}"
        )
    for least in (0.5, 0.7, 0.85, 0.95):
        print(
            f"From {least}: precision {right[scores >= least].mean():.3f}, kept {(scores[right] >= least).mean():.3f}"
        )
    weights = dict(zip(("bias", "the aligner's log odds", *SIGNS), fit(rows, right).round(3).tolist(), strict=True))
    WEIGHTS.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    main()
