"""What a person can do about each reason why a link or a page gave nothing."""

from bicrawl_lib.cleaning.reasons import Reason
from bicrawl_lib.message_wording import worded

BUG = "That is a bug in bicrawl, so please report it. The next run tries again."
UNPAIRED = (
    "If it has a translation, give that as a seed, or add a `translation` rule to the site's template and {remine}."
)
_OWNERS_WISH = "bicrawl obeys the site's wish. Only its owner can change that."
_RETRIED = "It is tried again unaided. If a browser can open it, check the network and the proxy."
_OVER_LIMIT = "Reading it broke a limit of time or memory, so it is skipped. If you have a sound copy, {own_copy}."
# By how the reason starts.
_ADVICE = {
    "robots.txt": _OWNERS_WISH,
    "opted out": _OWNERS_WISH,
    "skip rule": "To crawl it, take that out of `skip` or `default_skip` in bicrawl.toml, or give it as a seed.",
    "no follow rule": "To crawl it, add a pattern to `follow` in the site's template, or give it as a seed.",
    "trap": "If it is a real page, give it as a seed.",
    "private address": "Such an address is fetched only if you give its host as a seed.",
    "bad certificate": "If its chain lacks a CA's certificate, name that file as `extra_ca` in the site's template.",
    "proxy failed": "Check the proxy's URL, and that it runs.",
    "network failed": "Check this machine's network and DNS.",
    "too slow to read": _OVER_LIMIT,
    "too much memory to read": _OVER_LIMIT,
    "crashed its reader": _OVER_LIMIT,
    "rule too slow": "That rule takes too long on this URL. Rewrite it without a repeat inside a repeat.",
    "dns failure": "Check the spelling of the host, and this machine's network.",
    "timeout": "It is tried again unaided. For a slow site, raise {timeout}.",
    "connection failed": _RETRIED,
    "no answer": _RETRIED,
    "HTTP 5": _RETRIED,
    "HTTP 403": "The site refuses bicrawl. Ask its owner, and {contact} so that they can tell who is crawling.",
    "HTTP 429": "The site wants fewer requests. Raise {delay}.",
    "host asked for a pause": "bicrawl waits as long as it was asked to. If that recurs, raise {delay}.",
    "third language": "Its folder has given only a third language. To fetch it now, give it as a seed.",
    "barren folder": "Its folder gives no new page pairs, and gets a few pages a night. A seed is fetched at once.",
    "no new pairs": "Its site has stopped giving pairs, and gets a few pages a night. A seed is fetched at once.",
    "template's body": "{preview}, mend `body` in bicrawl.toml, then {remine}.",
    "it gives the same page": "A wall or a notice may stand before it. It is probed again unaided.",
    "too large": "It is past the limit on a file's size. To mine it all the same, download it and {own_copy}.",
    "encrypted": "If you have a copy without the password, {own_copy}.",
    "old Word format": "Save it as .docx, then {own_copy}.",
    "scanned": "It waits for a likely twin or for `ocr_pages`, or OCR found it illegible. Download it and {own_copy}.",
}
_ADVICE |= {reason: reason.advice for reason in Reason if reason.advice}


def rendering_advice() -> str:
    from bicrawl_lib.fetch import render

    return render.missing() or "this machine can render them, and will in the next run"


def for_reason(reason: str) -> str | None:
    if reason == "needs rendering":
        return f"Scripts build its pages, so it needs rendering: {rendering_advice()}."
    return next((worded(step) for start, step in _ADVICE.items() if reason.startswith(start)), None)
