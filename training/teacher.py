# mypy: disable-error-code="import-not-found"
"""LaBSE, the sentence encoder that the lexicons are distilled from. Only this file needs torch."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from bicrawl_lib.alignment.arrays import Floats, Ints

MODEL = "sentence-transformers/LaBSE"
# As its model card lists them.
_CODES = """af am ar as az be bg bn bo bs ca ceb co cs cy da de el en eo es et eu fa fi fr fy ga gd gl gu ha haw he hi
hmn hr ht hu hy id ig is it ja jv ka kk km kn ko ku ky la lb lo lt lv mg mi mk ml mn mr ms mt my ne nl no ny or pa pl pt
ro ru rw si sk sl sm sn so sq sr st su sv sw ta te tg th tk tl tr tt ug uk ur uz vi wo xh yi yo zh zu"""
LANGUAGES = _CODES.split()
CONTINUED = "##"
AT_ONCE = 512


class Teacher:
    """Vectors that are close for words of one meaning. What it has worked out is kept in the `cache` folder."""

    def __init__(self, cache: Path) -> None:
        cache.mkdir(parents=True, exist_ok=True)
        self.cache = cache

    @cached_property
    def pieces(self) -> list[str]:
        """Its vocabulary: single characters, then words and parts of words, the commonest first."""
        return _file("vocab.txt").read_text(encoding="utf-8").split("\n")[:-1]

    def split(self, text: str) -> list[str]:
        """The pieces that it reads a text as."""
        return list(self._tokenizer.encode(text, add_special_tokens=False).tokens)

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(_file("tokenizer.json")))

    def inputs(self) -> Floats:
        """Each piece's vector before the first layer, which still shows its language."""
        from safetensors import safe_open

        with safe_open(_file("model.safetensors"), "numpy") as tensors:
            return np.asarray(tensors.get_tensor("embeddings.word_embeddings.weight"))

    def piece_vectors(self) -> Floats:
        """The vector of each piece alone. This takes a quarter of an hour, once."""
        path = self.cache / "pieces.npy"
        if not path.exists():
            np.save(path, self._embed([[piece] for piece in range(len(self.pieces))]))
        return np.asarray(np.load(path, mmap_mode="r"))

    def word_vectors(self, words: Sequence[str]) -> Floats:
        """The vector of each word, of however many pieces."""
        known = self._known_words
        if new := sorted(set(words) - known.keys()):
            vectors = self._embed(self._model.tokenizer(new, add_special_tokens=False)["input_ids"])
            np.savez(self.cache / f"words-{len(known)}.npz", words=new, vectors=vectors)
            known.update(zip(new, vectors, strict=True))
        return np.array([known[word] for word in words])

    @cached_property
    def _known_words(self) -> dict[str, Floats]:
        known: dict[str, Floats] = {}
        for path in self.cache.glob("words-*.npz"):
            with np.load(path) as saved:
                known.update(zip(saved["words"].tolist(), saved["vectors"], strict=True))
        return known

    @cached_property
    def _model(self) -> Any:
        import torch
        from sentence_transformers import SentenceTransformer

        return SentenceTransformer(MODEL).to(torch.bfloat16).eval()

    def _embed(self, texts: Sequence[list[int]]) -> Floats:
        import torch

        tokens, sizes = self._model.tokenizer, np.array([len(text) for text in texts])
        vectors = np.zeros((len(texts), self._model.get_embedding_dimension()), np.float16)
        for size in np.unique(sizes):
            alike = np.flatnonzero(sizes == size)
            for batch in np.split(alike, range(AT_ONCE, len(alike), AT_ONCE)):
                ids = torch.tensor([[tokens.cls_token_id, *texts[n], tokens.sep_token_id] for n in batch])
                with torch.inference_mode():
                    output = self._model({"input_ids": ids, "attention_mask": torch.ones_like(ids)})
                vectors[batch] = output["sentence_embedding"].float().numpy()
        return vectors


def _file(name: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(MODEL, name))


def nearest(vectors: Floats, among: Floats, most: int) -> tuple[Ints, Floats]:
    """For each vector, the rows of `among` with the greatest products, best first, and those products."""
    import torch

    others = torch.from_numpy(among).bfloat16()
    parts = torch.from_numpy(vectors).split(AT_ONCE)
    rows = torch.cat([(part.bfloat16() @ others.T).topk(most).indices for part in parts]).numpy()
    # Half precision is quick, and good enough to choose by but not to rank by.
    products = np.stack([np.einsum("ij,ij->i", vectors, among[column]) for column in rows.T], axis=1)
    order = np.argsort(-products, axis=1, kind="stable")
    return np.take_along_axis(rows, order, 1), np.take_along_axis(products, order, 1)
