"""E-mail addresses and phone numbers, in any script."""

import phonenumbers
import pytest

from bicrawl_lib.cleaning.masking import mask
from bicrawl_lib.lang import cldr
from bicrawl_lib.lang.languages import CODES, Pair


@pytest.mark.parametrize(
    ("language", "text", "masked"),
    [
        ("zh", "请发邮件至li.wei@example.org或致电010-65881234。", "请发邮件至[EMAIL]或致电[PHONE]。"),
        ("zh", "手机13812345678，传真（021）6288 1234", "手机[PHONE]，传真[PHONE]"),
        ("zh", "Ring +855 (0)23 123 456, (202) 555-0143 or 400-820-8820.", "Ring [PHONE], [PHONE] or [PHONE]."),
        ("km", "ទាក់ទង ០១២ ៣៤៥ ៦៧៨ ។", "ទាក់ទង [PHONE] ។"),
        ("km", "Tel: 2345 6789 (012 345 678 at night)", "Tel: [PHONE] ([PHONE] at night)"),
        ("es", "Escriba a josé@example.com o a 'müller@bücher.de'.", "Escriba a [EMAIL] o a '[EMAIL]'."),
        ("ru", "Пишите на иван@пример.рф, o'neil@example.ie.", "Пишите на [EMAIL], [EMAIL]."),
        ("ko", "kim@example.kr로 보내세요", "[EMAIL]로 보내세요"),
        ("th", "อีเมลsom@example.thหรือ ๐๒-๑๒๓-๔๕๖๗", "อีเมล[EMAIL]หรือ [PHONE]"),
        ("hi", "फ़ोन: 98765 43210 या ९८७६५४३२१०", "फ़ोन: [PHONE] या [PHONE]"),
        ("ru", "Звоните 8 (495) 123-45-67.", "Звоните [PHONE]."),
    ],
)
def test_addresses_and_numbers_are_masked(language, text, masked):
    assert mask(text, Pair(language, "en")) == masked


@pytest.mark.parametrize("language", ["zh", "km", "fr", "es", "ar", "de", "hi", "no"])
def test_dates_and_amounts_stay(language):
    text = """From 2019-2023, on 01-02-2024 10:30 and 2024-01-02, it rose by 1 000 000 000, 25 123 456 or 0.123456789.
    ISBN 978-7-5327-1234-5 cost 12,345,678.90 or 35000000 at 192.168.100.200, says @library."""
    assert mask(text, Pair(language, "en")) == text


def test_the_numbers_of_every_languages_country_are_masked():
    missed = []
    for language in sorted(CODES - {"en", "fo"}):  # Faroese numbers have six digits, like many other figures
        for kind in (phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE):
            number = phonenumbers.example_number_for_type(cldr.country(language).upper(), kind)
            for form in (phonenumbers.PhoneNumberFormat.NATIONAL, phonenumbers.PhoneNumberFormat.INTERNATIONAL):
                text = f"☎: {phonenumbers.format_number(number, form)}." if number else "☎: [PHONE]."
                if mask(text, Pair(language, "en")) != "☎: [PHONE].":
                    missed.append((language, text))
    assert not missed, str(missed)
