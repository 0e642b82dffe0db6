"""Counts of a page's readers, which differ on each visit and are no change to its text.

Only its label tells one from a fee or a date. Under a label that isn't listed, it costs a page that is mined again.
"""

import re

from bicrawl_lib.lang.characters import STOPS

LABEL_LETTERS = 30
_LABELS = """views? viewed hits clicks reads read readers visits visitors? online downloads likes shares
    vues visites visitas vistas lecturas visualizações acessos visualizzazioni visite aufrufe zugriffe besucher
    dilihat dibaca pengunjung xem görüntülenme wyświetleń просмотр\\w* перегляд\\w* (?:ال)?مشاهد\\w* الزوار بازدید"""
# In scripts without spaces a label may stand anywhere in a word.
_STEMS = """浏览 瀏覽 阅读 閱讀 点击 點擊 點閱 访问 訪問 访客 訪客 人气 人氣 查看 閲覧 アクセス数 조회 방문자
    ទស្សនា អ្នកអាន ចំនួនមើល អ្នកចូលមើល เข้าชม ผู้ชม อ่าน ເຂົ້າຊົມ ကြည့်ရှုသူ"""
_LABEL = re.compile(
    rf"(?:\b(?:{'|'.join(_LABELS.split())})(?: count| today)?"
    rf"|(?:{'|'.join(_STEMS.split())})(?:人?[次数數量率]{{0,2}}|수)) ?$",
    re.IGNORECASE,
)
# At the end of a line, or among other such notes. A sentence that goes on or ends is prose.
# One pattern for each colon, since a search for a single character is several times as fast.
_COUNTS = [re.compile(rf"{colon} ?\d[\d,]{{0,12}}(?=[^{STOPS}\n]{{0,40}}$)", re.MULTILINE) for colon in ":："]


def without_counters(text: str) -> str:
    for count in _COUNTS:
        text = count.sub(_kept, text)
    return text


def _kept(count: re.Match[str]) -> str:
    labelled = _LABEL.search(count.string, max(0, count.start() - LABEL_LETTERS), count.start())
    return "" if labelled else count[0]
