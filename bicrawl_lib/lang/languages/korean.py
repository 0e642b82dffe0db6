"""Korean."""

import re

from bicrawl_lib.lang.languages.language import Language

_PARTICLE = "(?:에서|에게|으로|로|에|와|과|까지|부터|보다|처럼)(?:는|도|의|만)?|[은는이가을를의도]"
# The verbs "do" and "become", and the copula, which make most of the verbs of written Korean out of nouns.
_VERB = "[하한할함합했해되된될됨됩됐][가-힣]*|입니다|이다|이었[가-힣]+|였[가-힣]+|이며|이고"
# A stem of one syllable is left alone unless the particle is sure, as many nouns end like the others.
_STEM = re.compile(f"([가-힣]{{2,}}?)(?:들?(?:{_PARTICLE})|들|{_VERB})|([가-힣])(?:[은는을를에]|에서|으로)")


def _stem(word: str) -> str:
    found = _STEM.fullmatch(word)
    return found[1] or found[2] if found else word


KOREAN = Language(stemmer=_stem, after_quotation="이?라(?:고|며|는)|[고며] ", wide_letter=2.4, encodings=("cp949",))
