"""Rebuild the words that ship, for all languages: `python -m training.words`. CONTRIBUTING.md says what it needs."""

import argparse
from pathlib import Path

from bicrawl_lib.alignment.lexicon import shipped
from training import distil, lexicons, retrieval, starters


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m training.words", description=__doc__)
    parser.add_argument("--shared", type=Path, default=Path("../shared"), help="the folder with data/")
    parser.add_argument("--cache", type=Path, required=True, help="a folder for LaBSE's vectors, about 1.2 GB")
    args = parser.parse_args()
    if not (args.shared / "data").is_dir():
        parser.error(f"{args.shared} holds no data folder; name the right one with --shared")
    distil.write_tables(args.shared, args.cache)
    lexicons.write_lexicons(args.shared)
    shipped.pivot_words.cache_clear()
    starters.write_starters()
    retrieval.write_figures(args.shared)


if __name__ == "__main__":
    main()
