"""What the commonest legacy fonts draw for each key, as visual text.

A table is only a claim, like that of a font about itself: it counts where the outcome is words, and the shapes may
overrule it. So it serves a font's many imitations, and need not have every key.
"""

from bicrawl_lib.lang.visual_order import HOOK, LEFT_RA, REPH


def _keys(keys: str, signs: str) -> dict[str, str]:
    return dict(zip(keys, signs.split(), strict=True))


_LIMON = {
    **_keys("abcdefghijklmnopqrstuvwxyz", "ា ប ច ដ េ ថ ង ហ ិ ញ ក ល ម ន ៀ ផ ឆ រ ស ត ុ វ ឹ ខ យ ឋ"),
    **_keys("ABCDEFGHIJKLMNOPQRSTUVWXYZ", f"ៅ ព ជ ឌ ែ ធ អ ះ ី ្ញ គ ឡ ំ ណ ឿ ភ ឈ {LEFT_RA} ្ស ទ ូ ្វ ឺ ឃ ួ ឍ"),
    **_keys("0123456789", "០ ១ ២ ៣ ៤ ៥ ៦ ៧ ៨ ៩"),
    **_keys("áçÁ¶©ä¢ÄØæÐÆÑþßÞ§ñ,<Öµüøð¥£", " ".join("្" + letter for letter in "កខគងចឆជឈញឋឌឍណតថទធនបពភមយលហអញ")),
    **_keys(";:_½’‘¾³úÚÜéó®¤", f"់ ៉ ៍ ័ ៌ ៊ ៏ ៈ ុ ូ ួ ៃ ៀ {LEFT_RA} {HOOK}"),
    **_keys(")[]\\É»´²`./>¬¦¼°{}?-", "ប ឱ្យ ឧ ឥ ឯ ឱ ខ្ញុំ ៗ ៛ ។ , . ( ) / % “ ” ? -"),
}
_PREETI = {
    **_keys("abcdefghijklmnopqrstuvwxyz", f"ब द अ म भ ा न ज ष् व प ि {HOOK} ल य उ त्र च क त ग ख ध ह थ श"),
    **_keys("ABCDEFGHIJKLMNOPQRSTUVWXYZ", "ब् द्य ऋ म् भ् ँ न् ज् क्ष् व् प् ी ः ल् इ ए त्त च् क् त् ग् ख् ध् ह् थ् श्"),
    **_keys("0123456789", "ण् ज्ञ द्द घ द्ध छ ट ठ ड ढ"),
    **_keys(")!@#$%^&*(", "० १ २ ३ ४ ५ ६ ७ ८ ९"),
    **_keys("`~-_=+[{]}\\|;:'\",<.>/?", f"ञ ञ् ( ) . ं ृ {REPH} े ै ् ्र स स् ु ू , ? । श्र र रु"),
    **_keys("¿åÍË§¶ª«ÙÜ÷–", "रू द्व ङ्क ङ्ग ट्ट ठ्ठ ङ ्र ; % / -"),
}

KEYBOARDS = {"Khmr": _LIMON, "Deva": _PREETI}
