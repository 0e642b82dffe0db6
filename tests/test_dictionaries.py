"""Sites that keep a language in their scripts give their pairs: by key where that can be read, else by the browser."""

import json
import random
from base64 import b64encode

import pytest
from conftest import needs
from stories import pairs, story

from bicrawl_lib.crawl.ingest.dictionaries import dictionaries, twin_keys
from bicrawl_lib.crawl.language_switches import SwitchFinder
from bicrawl_lib.demo.web import page
from bicrawl_lib.fetch import render
from bicrawl_lib.fetch.language_markers import markers_for
from bicrawl_lib.fetch.responses import Response
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.lang.wanted import wanted_by

JSON, SCRIPT = {"Content-Type": "application/json"}, {"Content-Type": "text/javascript"}
BUTTON = "<button id=zh>中文</button>"


@pytest.fixture(autouse=True)
def _no_browser(request, monkeypatch):
    if "browser" not in request.node.name:
        monkeypatch.setattr(render, "missing", lambda: "install a browser")


def keyed(number, language):
    """A story by key, in an order of its own."""
    items = [(f"line{number}_{at}", text) for at, text in enumerate(getattr(story(number), language))]
    return dict(random.Random(language).sample(items, len(items)))


def shown(number):
    return "".join(f'<p data-i18n="{key}">{text}</p>' for key, text in keyed(number, "en").items())


def js(value):
    return json.dumps(value).replace('"', "'")


def flattened(value, table):
    table.append(None)
    at = len(table) - 1
    table[at] = {name: flattened(inner, table) for name, inner in value.items()} if isinstance(value, dict) else value
    return at


ZH, EN = keyed(0, "zh"), keyed(0, "en")
flattened({"state": {"en": EN, "zh": ZH}}, NUXT := [])
WAYS = {
    "object": f"<script>const texts = {{en: {js(EN)}, // ours\n 'zh-CN': {js(ZH)},}}; show(texts)</script>",
    "by key": f"<script>var t = {js({key: {'en': EN[key], 'cn': ZH[key]} for key in EN})}</script>",
    "variables": f"<script>let enText = {js(EN)}, zhText = {js(ZH)}</script>",
    "assigned": f"<script>T.en = {js(EN)}; T['zh'] = {js(ZH)}</script>",
    "bundled": f"<script>go({{setup() {{const a={js(EN)},b=JSON.parse({json.dumps(json.dumps(ZH))});"
    "make({messages:{en:a,zh:b}})}})</script>",
    "arguments": f"<script>add('en', {js(EN)}); add('zh', {js(ZH)})</script>",
    "fields": f"<script>items = {js([{'title': EN[key], 'title_zh': ZH[key]} for key in EN])}</script>",
    "records": f"<script>all = {js([{'lang': 'en', 'texts': EN}, {'lang': 'zh', 'texts': ZH}])}</script>",
    "sentences as keys": f"<script>zh = {js({EN[key]: ZH[key] for key in EN})}</script>",
    "next": f"<script id=__NEXT_DATA__ type=application/json>{json.dumps({'props': {'en': EN, 'zh': ZH}})}</script>",
    "nuxt": f"<script id=__NUXT_DATA__ type=application/json>{json.dumps(NUXT)}</script>",
    "both attributes": "".join(f'<p data-en="{EN[key]}" data-zh="{ZH[key]}"></p>' for key in EN),
    "one attribute": "".join(f'<p class=x data-lang-zh="{ZH[key]}">{EN[key]}</p>' for key in EN),
    "keys in the page": f"{shown(0)}<script>const texts = {{zh: {js(ZH)}}}</script>",
}


def read(html, pair="zh-en"):
    response = Response("http://a.test/", 200, {"content-type": "text/html; charset=utf-8"}, html.encode())
    return dictionaries(response, wanted_by(Pair.parse(pair)))


@pytest.mark.parametrize("way", WAYS)
def test_keys_say_which_texts_are_twins(way):
    found = read(WAYS[way])
    en = found.pop("en")
    [zh] = found.values()
    assert {(zh[ours], en[theirs]) for ours, theirs in twin_keys(zh, en).items()} == pairs(0)


@pytest.mark.parametrize(
    "text", ["Hi {name}", "{{n}} left", "Hi %s", "%(n)d left", "Hi :name", "See <0>it</0>", "a/b.png"]
)
def test_templates_are_left_out(text):
    assert read(f"<script>en = {js(EN | {'odd': text})}</script>") == {"en": EN}


def test_a_field_named_id_is_no_language_inside_another():
    texts = {"id": "Your number", "a": "First text", "b": "Second text"}
    assert read(f"<script>t = {js({'en': texts})}</script>", "id-en") == {"en": {f"t.{k}": v for k, v in texts.items()}}


@pytest.mark.parametrize(
    "code", ["[" * 5000, "a={b:" * 3000, "x={a:'\\u{FFFFFF}\\ud800'}", "\0{'", "a={};" + "a={x:a,y:a,z:'t'};" * 60]
)
def test_strange_scripts_give_nothing(code):
    assert read(f"<script>{code}</script>") == {}


def test_dictionaries_are_found_paired_and_kept_up_to_date(home, web):
    # A file for each language, with texts that no page shows.
    web.add("http://a.test/", f"<html><body>{shown(1)}<script src=js/app.js></script>")
    web.add("http://a.test/js/app.js", "load = lang => fetch(`${base}/locales/${lang}.json?v=2`)", headers=SCRIPT)

    def serve(*numbers):
        for language in ("zh", "en"):
            texts = {key: text for n in numbers for key, text in keyed(n, language).items()} | {
                "hi": f"{language} {{x}}"
            }
            web.add(f"http://a.test/locales/{language}.json?v=2", json.dumps(texts), headers=JSON)

    serve(1, 2)
    # One script for many pages, which hold the English.
    menu = {f"/{n}.html": "»" for n in range(10, 16)}
    for url, n in zip(["/", *menu], range(9, 16), strict=True):
        web.add(f"http://b.test{url}", page(["Shop"], menu) + shown(n) + "<script src=/i18n.js></script>")
    texts = {key: text for n in range(9, 16) for key, text in keyed(n, "zh").items()}
    web.add("http://b.test/i18n.js", f"const all = {{zh: {js(texts)}}}", headers=SCRIPT)
    # Attributes on every page.
    for url, n in zip(["/", *menu], range(19, 26), strict=True):
        lines = "".join(f'<p data-zh="{zh}">{en}</p>' for zh, en in zip(*story(n), strict=True))
        web.add(f"http://c.test{url}", page(["Shop"], menu) + lines)
    # A library's own dictionary.
    web.add("http://d.test/", page(story(30).en) + WAYS["object"])
    others = pairs(*range(9, 16), *range(19, 26))
    assert home.run(*(f"http://{name}.test/" for name in "abcd")).pairs == pairs(1, 2) | others
    assert home.verdicts == dict.fromkeys(("a.test", "b.test", "c.test"), "bilingual") | {"d.test": "blacklisted"}
    serve(1, 2, 3)
    assert home.wait(days=1).run(refresh=True).pairs == pairs(1, 2, 3) | others
    assert home.remine().pairs == pairs(1, 2, 3) | others


def test_one_dictionary_makes_a_site_of_many_pages_bilingual(home, web):
    texts = {language: keyed(0, language) | keyed(1, language) for language in ("zh", "en")}
    for n in range(100, 130):
        web.add(f"http://a.test/{n}.html", page(story(n).en))
    links = {f"/{n}.html": "»" for n in range(100, 130)}
    web.add("http://a.test/", page(["Shop"], links) + f"{BUTTON}<script>t = {js(texts)}</script>")
    assert (home.run("http://a.test/").pairs, home.verdicts) == (pairs(0, 1), {"a.test": "bilingual"})


def test_a_switch_is_used_in_the_browser_where_reading_finds_nothing(home, web):
    needs(render.missing() is None, "Chromium")

    def site(name, control, numbers):
        for url, n in zip(("/", "/more.html"), numbers, strict=False):
            secret = b64encode(json.dumps(story(n).zh).encode()).decode()
            show = f"show = () => JSON.parse(atob('{secret}')).forEach((t, at) => texts[at].textContent = t)"
            lines = "".join(f"<p>{line}</p>" for line in story(n).en)
            script = f"<script>texts = document.querySelectorAll('p'); {show}; if (localStorage.zh) show()</script>"
            web.add(f"http://{name}{url}", f"<html><body>{control}{lines}<a href=/more.html>»</a>{script}")
        return f"http://{name}/"

    seeds = [
        site("a.test", "<b class=lang-toggle onclick='show()'>🌐</b>", [0, 1]),
        site(
            "b.test", "<select onchange='localStorage.zh = 1; location.reload()'><option>EN<option>中文</select>", [2]
        ),
        site("c.test", BUTTON, [3, 4]),
    ]
    assert home.run(*seeds).pairs == pairs(0, 1, 2)
    assert home.verdicts == {"a.test": "bilingual", "b.test": "bilingual", "c.test": "blacklisted"}


def test_a_dictionary_of_short_labels_in_latin_letters_is_paired_key_by_key(home, web):
    texts = {
        "nav.home": ("Beranda", "Home"),
        "nav.about": ("Tentang Kami", "About Us"),
        "hero.title": ("Kopi segar setiap pagi", "Fresh coffee every morning"),
        "hero.text": ("Kami membeli biji kopi langsung dari petani.", "We buy coffee beans directly from farmers."),
        "form.id": ("Nomor pelanggan", "Customer number"),
        "form.send": ("Kirim pesan", "Send message"),
        "hours": ("Toko kami buka setiap hari kecuali hari Minggu.", "Our shop is open every day except Sunday."),
    }
    for side, language in enumerate(("id", "en")):
        nested = {}
        for key in sorted(texts, reverse=bool(side)):
            section, _, name = key.rpartition(".")
            (nested.setdefault(section, {}) if section else nested)[name] = texts[key][side]
        web.add(f"http://a.test/locales/{language}.json", "\ufeff" + json.dumps(nested), headers=JSON)
    body = "".join(f'<p data-i18n="{key}">{en}</p>' for key, (_, en) in texts.items())
    web.add("http://a.test/", f"<html>{body}<script>fetch('locales/' + lang + '.json').then(show)</script>")
    assert home.configure(pair=["id-en"]).run("http://a.test/").pairs == set(texts.values())


@pytest.mark.parametrize(
    ("control", "scripted"),
    [
        ("<a href='other.html#zh'>中文</a>", False),
        ("<a href='http://elsewhere.test/zh/'><span>中文</span></a>", False),
        ("<a href='#'><span>中文</span></a>", True),
        ("<a href='?lang=zh'>中文</a>", True),
        ("<a href='index.html' data-lang=zh>中文</a>", True),
        ("<a href='javascript:void(0)'>中文</a>", True),
        ("<button>中文</button>", True),
    ],
)
def test_a_plain_link_is_no_reason_to_start_a_browser(control, scripted):
    finder = SwitchFinder(markers_for(wanted_by(Pair.parse("zh-en"))), "zh")
    finder.read_html(control)
    assert finder.hints.has_switch == scripted
