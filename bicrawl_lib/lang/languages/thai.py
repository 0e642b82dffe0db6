"""Thai, which parts its sentences with a space, but also its clauses, names and numbers."""

from bicrawl_lib.lang.languages.folds import without_joiners
from bicrawl_lib.lang.languages.language import Language, segment_with_icu

_FIRST = "[ก-ฮเ-ไ]"
_LAST = "[ก-ฮะ-ๆ็-์]"
# Conjunctions, prepositions and titles end no sentence. Longer words that end like them may: "better", "area".
_NEVER_LAST = "(?<!ก)ว่า|(?<!พื้น|หน้า|สถาน|เต็ม)ที่|เป็น(?<!จำเป็น)|และ|หรือ|ของ|กับ|โดย|จาก|คือ|เช่น|ได้แก่|แต่|ซึ่ง|นาย|นาง"
# Nor does one begin with a relative word, a verb that needs its subject, or what a number counts.
_NEVER_FIRST = (
    "ซึ่ง|ของ|หรือ|และ|กับ|ว่า|ได้|จะ|จึง|ก็|คือ|เช่น|เป็นต้น|กล่าว(?!คือ|ได้)|ที่(?!ผ่านมา|นี่|นั่น|จริง|สำคัญ)|[พค][.]ศ[.]|บาท|เปอร์เซ็นต์|ล้าน"
)
# A sentence may begin or end with a name in Latin letters, a number or a quotation, but not with an abbreviation.
_GAP = f"""(?<={_LAST}) +(?={_FIRST}|[A-Z"“])|(?<=[A-Za-z\\d"”')%]) +(?={_FIRST})|(?<=["”)]) +(?=["“])"""

THAI = Language(
    fold=without_joiners,
    segment=segment_with_icu,
    encodings=("cp874",),
    sentence_gap=f"(?= )(?<!{_NEVER_LAST})(?:{_GAP})(?!{_NEVER_FIRST})",
    year_offsets=(543,),
)
