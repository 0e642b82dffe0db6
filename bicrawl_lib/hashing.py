"""The hash behind every stored id and key. Changing it would change the stored format."""

import xxhash


def hash64(text: str) -> int:
    """Signed, to fit a bigint."""
    return xxhash.xxh3_64_intdigest(text.encode("utf-8", "replace")) - 2**63
