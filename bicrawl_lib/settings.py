"""Every setting, with its default and meaning. One comes from a flag, else BICRAWL_<NAME>, else bicrawl.toml."""

import difflib
import math
import re
import tomllib
from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache
from itertools import combinations
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self, cast
from urllib.parse import urlsplit

from charset_normalizer import from_bytes
from pydantic import AfterValidator, AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError
from pydantic_settings import BaseSettings, EnvSettingsSource, NoDecode, SettingsConfigDict, SettingsError

from bicrawl_lib.errors import BicrawlError
from bicrawl_lib.lang.languages import Pair
from bicrawl_lib.message_wording import either, flag, option

if TYPE_CHECKING:
    from bicrawl_lib.lang.wanted import Wanted

FILE_NAME = "bicrawl.toml"
DEFAULT_PAIR = "zh-en"
DEFAULT_SCHEDULE = "0 1 * * *"
NO_SCHEDULE = "off"
MAX_FILE_BYTES = 1_000_000
MAX_LICENCE = 200
_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}
_SPAN = re.compile(r"(\d{1,6}(?:\.\d+)?) *(s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?) *")

DEFAULT_SKIP = [
    r"(?i)\.(jpe?g|png|gif|webp|avif|svg|ico|bmp|tiff?|mp[34g]|m4[av]|mov|avi|wmv|flv|mkv|webm|og[gv]|wav|swf|"
    r"css|js|json|rss|atom|woff2?|[ot]tf|eot|zip|rar|7z|gz|tgz|bz2|xz|tar|iso|exe|msi|dmg|apk|deb|rpm|jar|"
    r"doc|xlsx?|pptx?|epub|asc|sha\d+|md5)(\?|$)",
    r"(?i)/(wp-)?(log-?in|log-?out|sign-?in|sign-?up|sign-?out|register|cart|checkout)(\.(php|aspx?|jsp|do))?/?(\?|$)"
    r"|/wp-(admin|json)/|[?&](replytocom|add-to-cart)=|[?&]action=(edit|history|login|logout|delete)\b",
    r"(?i)/(sharer?|share\.php|sharer\.php|shareArticle|intent/tweet)/?\?|[?&]share=",
    r"(?i)^https?://([^/]*\.)?(facebook\.com|fb\.(com|me)|twitter\.com|x\.com|instagram\.com|linkedin\.com|"
    r"youtube\.com|youtu\.be|tiktok\.com|douyin\.com|weibo\.(com|cn)|weixin\.qq\.com|pinterest\.com|reddit\.com|"
    r"t\.me|wa\.me|whatsapp\.com|line\.me|translate\.goog)[:/]",
]


def parse_duration(value: object) -> timedelta:
    """`90s`, `10m`, `1h30m` or `30d`."""
    if isinstance(value, timedelta):
        return value
    text = str(value).strip().lower()
    if not text or _SPAN.sub("", text):
        raise ValueError(f"{value!r} is not a length of time; write it like 90s, 10m, 6h or 30d")
    return timedelta(seconds=sum(float(number) * _SECONDS[unit[0]] for number, unit in _SPAN.findall(text)))


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _replacement(rule: tuple[str, str]) -> tuple[str, str]:
    try:
        re.compile(rule[0]).sub(rule[1], "")
    except (re.error, IndexError) as error:
        raise ValueError(f"{rule[1]!r} does not fit its regular expression: {error}") from None
    return rule


def _selector(text: str) -> str:
    from bicrawl_lib.extract.html.selectors import compiled

    compiled(text)
    return text


def licence_name(text: str) -> str:
    if not 0 < len(name := " ".join(text.split())) <= MAX_LICENCE or not name.isprintable():
        raise BicrawlError(f"A licence's name has up to {MAX_LICENCE} letters. Write it like CC-BY-4.0.")
    return name


def _proxy(text: str) -> str:
    url = text if "://" in text else f"http://{text}"
    try:
        parts = urlsplit(url)
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and " " not in url
    except ValueError:
        sound = False
    if not sound:
        raise ValueError("it should look like http://host:port")  # the text itself may hold a password
    return url


def _header(text: str) -> str:
    if not (text.isascii() and text.isprintable()):
        raise ValueError("it goes into an HTTP header, so it must be one line of ASCII")
    return text


def _schedule(text: str) -> str:
    if text not in (DEFAULT_SCHEDULE, NO_SCHEDULE):
        from croniter import croniter

        if len(text.split()) != 5 or not croniter.is_valid(text, strict=True):
            raise ValueError(
                f"{text!r} is not a cron schedule; write five fields like {DEFAULT_SCHEDULE!r}, or {NO_SCHEDULE!r}"
            )
    return text


def _timezone(text: str) -> str:
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(text).key
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{text!r} is not a time zone; write it like Asia/Phnom_Penh or UTC") from None


@cache
def _parsed(pairs: tuple[str, ...]) -> tuple[Pair, ...]:
    return tuple(map(Pair.parse, pairs))


def same_languages(one: str, other: str) -> bool:
    """Whether two pairs differ at most in their order."""
    return sorted(Pair.parse(one).tags) == sorted(Pair.parse(other).tags)


def _pairs(value: object) -> object:
    """One pair, a list, or several in one text as a variable has them: km-en,lo-en."""
    if isinstance(value, str):
        try:
            return (str(Pair.parse(value)),)
        except BicrawlError:
            if len(value := re.findall(r"\w+(?:-\w+)+", value)) < 2:
                raise
    if not isinstance(value, list | tuple):
        return value
    names = list(dict.fromkeys(name for text in value for name in cast(tuple[str, ...], _pairs(str(text)))))
    for one, other in combinations(names, 2):
        if same_languages(one, other):
            raise BicrawlError(f"{one} and {other} would hold the same pairs. Give one of them.")
    return tuple(names)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


Duration = Annotated[timedelta, BeforeValidator(parse_duration), Field(gt=timedelta(0))]
Pattern = Annotated[str, AfterValidator(_pattern)]
Patterns = Annotated[list[Pattern], BeforeValidator(_as_list)]
Selector = Annotated[str, AfterValidator(_selector)]
Header = Annotated[str, AfterValidator(_header)]


class Template(BaseModel):
    """What a user pins down about one site, under [sites."example.org"]."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    follow: Patterns = Field(
        default=[], description="If given, only URLs that match one of these are crawled, and seeds."
    )
    skip: Patterns = Field(default=[], description="URLs that match one of these are not crawled.")
    title: Selector | None = Field(default=None, description="Selects a page's title.")
    date: Selector | None = Field(default=None, description="Selects its date of publication.")
    body: Selector | None = Field(
        default=None, description="Selects its text. Links are still taken from the whole page."
    )
    leave_out: Annotated[list[Selector], BeforeValidator(_as_list)] = Field(
        default=[], description="Selects text to ignore."
    )
    translation: Annotated[tuple[Pattern, str], AfterValidator(_replacement)] | None = Field(
        default=None, description="A regular expression and its replacement, which turn a URL into its translation's."
    )
    render: bool | None = Field(default=None, description="Render every page, or none. Unset: only empty shells.")
    also: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        default=[], description="Other domains of the same site."
    )
    language_headers: dict[str, dict[Literal["Cookie", "Accept-Language"], Header]] = Field(
        default={}, description="For a site with both languages on one URL: the request headers that choose each."
    )
    licence: Annotated[str, AfterValidator(licence_name)] | None = Field(
        default=None,
        validation_alias=AliasChoices("licence", "license"),
        description="The licence of its pages that declare none, like CC-BY-4.0.",
    )
    extra_ca: Path | None = Field(
        default=None, description="A PEM file in the home that completes its certificate chain."
    )


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="BICRAWL_", env_ignore_empty=True, extra="forbid", frozen=True, validate_default=True
    )

    home: Path = Field(default=Path("bicrawl-home"), exclude=True)
    pair: Annotated[tuple[str, ...], NoDecode, BeforeValidator(_pairs)] = Field(
        default=(),
        description=f"The language pair, or a list of them. A new home takes these, or {DEFAULT_PAIR} if unset.",
    )
    database: str | None = Field(
        default=None, repr=False, description="URL of your own PostgreSQL. Unset: one in the home."
    )
    contact: Header | None = Field(default=None, description="Your e-mail address or URL, for the User-Agent.")
    proxy: Annotated[str, AfterValidator(_proxy)] | None = Field(
        default=None, repr=False, description="URL of an HTTP proxy. Unset: http_proxy, https_proxy and no_proxy apply."
    )
    delay: float = Field(
        default=1.0, ge=0, le=3600, description="Seconds between one answer from a host and the next request."
    )
    timeout: Duration = Field(default="30s", description="The most that one request may take.")  # type: ignore[assignment]
    crawlers: int = Field(
        default=4, ge=1, le=1024, description="Buckets that sites are dealt into; each has its own process."
    )
    threads: int = Field(default=128, ge=1, le=1024, description="Hosts that one crawler talks to at once.")
    round_time: Duration = Field(default="10m", description="The most that a round crawls for.")  # type: ignore[assignment]
    round_pages: int = Field(default=50_000, ge=1, description="The most requests to one site in a round.")
    max_distance: int = Field(
        default=2,
        ge=0,
        le=100,
        description="How many sites away from a seed the crawl may go. 0 keeps it to the seeds' sites.",
    )
    ocr_pages: int = Field(
        default=300, ge=0, description="Scanned pages that a night's crawl reads by OCR, at about 4 s each. 0: none."
    )
    blacklist_expiry: Duration = Field(  # type: ignore[assignment]
        "90d", description="How long a site without translations waits for a new probe."
    )
    min_score: float = Field(
        default=0.5, ge=0, le=1, description="Sentence pairs that score lower stay out of the corpus."
    )
    schedule: Annotated[str, AfterValidator(_schedule)] = Field(
        default=DEFAULT_SCHEDULE, description=f'When `bicrawl up` starts crawling, in cron syntax, or "{NO_SCHEDULE}".'
    )
    window: Duration = Field(default="6h", description="How long it then crawls, at most.")  # type: ignore[assignment]
    timezone: Annotated[str, AfterValidator(_timezone)] | None = Field(
        default=None, description="The schedule's time zone, like Asia/Phnom_Penh. Unset: this machine's."
    )
    delta: str | None = Field(
        default=None,
        description="A folder in the home, or a bucket's URL: `up` writes each night's changes there.",
    )
    keep_deltas: Duration | None = Field(
        default=None, description="Delete the deltas that are older than this. Unset: all of them stay."
    )
    keep_history: Duration = Field(  # type: ignore[assignment]
        "90d", description="How long `bicrawl up` keeps Airflow's record of runs, and their logs."
    )
    word_list: Path | None = Field(default=None, description="A file in the home with your own word translations.")
    word_lists: dict[Annotated[str, AfterValidator(lambda text: str(Pair.parse(text)))], Path] = Field(
        default={}, description="With several pairs: such a file for each. `word_list` serves the first."
    )
    common_crawl: str | None = Field(
        default=None, description="URL of a mirror of Common Crawl for `discover`. Unset: commoncrawl.org."
    )
    discover_index: Annotated[list[str], BeforeValidator(_as_list)] = Field(
        default=[], description="What `discover` reads unless it is given --index. Empty: Common Crawl's newest index."
    )
    discover_sites: int = Field(
        default=1000, ge=1, description="New sites that the monthly DAG adds, once you have turned it on."
    )
    skip: Patterns = Field(default=[], description="URLs that match one of these regular expressions are not crawled.")
    default_skip: Patterns = Field(
        default=DEFAULT_SKIP,
        description="Like skip, and preset to media files, logins, share links and social networks.",
    )
    sites: dict[str, Template] = Field(default={}, description="Site templates, by domain.")

    @property
    def pairs(self) -> tuple[Pair, ...]:
        """Once the home is open, all that it holds."""
        return _parsed(self.pair or (DEFAULT_PAIR,))

    @property
    def wanted(self) -> "Wanted":
        from bicrawl_lib.lang.wanted import wanted_by

        return wanted_by(*self.pairs)

    @property
    def user_agent(self) -> str:
        from importlib.metadata import version

        contact = f"; +{self.contact}" if self.contact else ""
        return f"bicrawl/{version('bicrawl')} (parallel text crawler{contact})"

    def holding(self, pairs: Sequence[str]) -> Self:
        return self.model_copy(update={"pair": tuple(pairs)})

    def chosen_pair(self, typed: str | None) -> Pair:
        """The home's pair that --pair names. A home with only one needs no name."""
        held = " and ".join(map(str, self.pairs))
        if typed is None and len(self.pairs) > 1:
            raise BicrawlError(f"This home holds {held}. Choose one with {option('pair')}.")
        pair = self.pairs[0] if typed is None else Pair.parse(typed)
        if pair not in self.pairs:
            raise BicrawlError(f"This home holds {held}, not {pair}.")
        return pair

    def word_list_for(self, pair: Pair) -> Path | None:
        """`word_list` is the first pair's."""
        path = self.word_lists.get(str(pair)) or (self.word_list if pair == self.pairs[0] else None)
        return path and self.home / path


# The settings that may hold a password.
PRIVATE = tuple(name for name, field in Settings.model_fields.items() if not field.repr)


def file_settings(values: dict[str, Any]) -> list[tuple[dict[str, Any], str]]:
    """Of settings as plain values, each that names a file: the table that holds it, and its name."""
    places = [(values, "word_list"), *((template, "extra_ca") for template in values.get("sites", {}).values())]
    places += [(values["word_lists"], pair) for pair in values.get("word_lists", ())]
    return [(table, name) for table, name in places if table.get(name)]


def text_of(path: Path) -> str:
    """Of a settings file, which may be missing."""
    if not path.is_file():
        return ""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise BicrawlError(f"{path} is over the limit of {MAX_FILE_BYTES // 1_000_000} MB.")
    # A guess at a legacy encoding could turn a rule into another, and nobody would see it.
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16"], threshold=math.inf).best()
    if text is None:
        raise BicrawlError(f"{path} is not in UTF-8. Save it as UTF-8.")
    return str(text).replace("\xa0", " ")  # pasted from a web page


def read_file(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text_of(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = " Put a regular expression in 'single quotes'." if "\\" in str(error) else ""
        raise BicrawlError(f"{path} is not valid TOML: {error}.{hint}") from None


def _explain(error: ValidationError, origins: Mapping[str, str]) -> str:
    problem = error.errors()[0]
    path = [str(part) for part in problem["loc"] if not isinstance(part, int)]
    where = either(f"{'.'.join(path)} ({origins.get(path[0], 'default')})", option(path[0]))
    if problem["type"] == "extra_forbidden":
        known = Template.model_fields if path[0] == "sites" else Settings.model_fields
        close = difflib.get_close_matches(path[-1], known, 1)
        if path[0] == "sites" and path[-1] in Settings.model_fields:
            return f"Misplaced setting {where}: move it above the first [sites] table."
        if path[0] == "sites" and "." not in path[1]:
            return f"""Unknown setting {where}. Put the domain in quotes: [sites."{path[1]}.{path[2]}"]."""
        return f"Unknown setting {where}." + (f" Did you mean {close[0]}?" if close else "")
    return f"Bad setting {where}: {problem['msg'].removeprefix('Value error, ')}."


def checked(values: Mapping[str, Any], origins: Mapping[str, str]) -> Settings:
    """`origins` says where each value came from, for the error."""
    try:
        return Settings(**values)
    except ValidationError as error:
        raise BicrawlError(_explain(error, origins)) from None


def load(home: str | PathLike[str] | None = None, shared: Mapping[str, Any] = {}, /, **flags: object) -> Settings:
    """The settings of a home. Those `shared` through its database outrank its file. A flag of None was not given."""
    try:
        environment = EnvSettingsSource(Settings)()
    except SettingsError as error:
        raise BicrawlError(f"Bad BICRAWL_ variable: {error}. Lists and tables are written as JSON.") from None
    home = Path(home or environment.get("home") or Settings.model_fields["home"].default).expanduser()
    in_file = read_file(home / FILE_NAME)
    given = {name: value for name, value in flags.items() if value is not None}
    origins = dict.fromkeys(in_file, f"in {home / FILE_NAME}")
    origins |= dict.fromkeys(shared, "stored in the database")
    origins |= {name: f"from BICRAWL_{name.upper()}" for name in environment}
    origins |= {name: f"from {flag(name)}" for name in given}
    return checked({**in_file, **shared, **environment, **given, "home": home}, origins)
