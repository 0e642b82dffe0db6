"""The licence of a page's own text. A link to one may also credit a photo, or be part of what an article says."""

import re

from bicrawl_lib.extract.blocks import LINK
from bicrawl_lib.extract.document import Anchor, Document

_CREATIVE_COMMONS = re.compile(r"creativecommons\.org/(?:licenses/([a-z-]+)|publicdomain/(zero))/(\d\.\d)")
_RESERVED = re.compile(
    r"(?i)all rights reserved|tous droits réservés|alle rechte vorbehalten|derechos reservados"
    r"|保留(?:所有|一切)[权權]利"
)
_ABOUT_MEDIA = re.compile(
    r"(?i)\b(?:photo|foto|image|imagen|picture|bild|illustrat|icon|video|music|map\b|flickr|wikimedia|фото)"
    r"|[图圖]片|照片|[摄攝]影|写真|画像|사진|រូបភាព|រូបថត|ภาพ"
)
# What stands before this many paragraphs is part of the article.
FOLLOWING_PARAGRAPHS = 2
PARAGRAPH_BYTES = 80
MOST_LINKS = 10


def _is_the_pages(document: Document, anchor: Anchor, *, declared: bool) -> bool:
    """`declared`: it is marked with rel="license", as the credit of a photo often is too."""
    blocks, label = document.blocks, " ".join(anchor.text.split())
    places = [at for at, block in enumerate(blocks) if label and label in block.text]
    if places and all(blocks[at].kind == "caption" or _ABOUT_MEDIA.search(blocks[at].text) for at in places):
        return False
    if declared:
        return True
    after = [] if not places or blocks[places[-1]].framing else blocks[places[-1] + 1 :]
    paragraphs = sum(not b.framing and b.kind != LINK and len(b.text.encode()) >= PARAGRAPH_BYTES for b in after)
    return paragraphs < FOLLOWING_PARAGRAPHS and not any(_RESERVED.search(block.text) for block in blocks)


def licence(document: Document) -> str | None:
    """An SPDX name for a Creative Commons licence; else what the page marks as its licence."""
    declared = document.meta.get("license") or document.meta.get("dcterms.license", "")
    linked = [
        anchor for anchor in document.anchors if "creativecommons" in anchor.href or anchor.href == declared != ""
    ]
    own = [a.href for a in linked[-MOST_LINKS:] if _is_the_pages(document, a, declared=a.href == declared)]
    if declared not in own and any(anchor.href == declared for anchor in linked):
        declared = ""
    for url in (declared, *own):
        if found := _CREATIVE_COMMONS.search(url):
            return f"CC0-{found[3]}" if found[2] else f"CC-{found[1].upper()}-{found[3]}"
    return " ".join(declared.split())[:200] or None
