"""Runs a page's scripts in Chromium, which gets every byte from the crawler and none from the network."""

import asyncio
import importlib.util
import logging
import os
import queue
import shutil
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from bicrawl_lib.fetch.bodies import MAX_BYTES
from bicrawl_lib.fetch.redirects import follow
from bicrawl_lib.fetch.responses import STOPPED, Response
from bicrawl_lib.fetch.urls import clean

if TYPE_CHECKING:
    from playwright.async_api import Browser, Page, Playwright, Route

BROWSERS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
DEADLINE = 30.0
MAX_OPEN_PAGES = 4
MAX_REQUESTS = 60  # Each may cost the host's delay.
MAX_CACHED_BYTES = 64 * 1024 * 1024
MAX_CACHED_SCRIPTS = 2000
MAX_HEAP_MEGABYTES = 512
START_TIMEOUT = 60.0
CLOSE_TIMEOUT = 10.0
# While no request is under way, a page is finished once its text has stood still for QUIET seconds. One with
# next to no text may be waiting on a timer, and one with a clock never stands still: both get LONGEST_WAIT seconds.
TICK = 0.1
QUIET = 0.5
LONGEST_WAIT = 3.0
LITTLE_TEXT = 40
# Controls that are tried for a language. The first may only open a menu, or go round to a third language.
MOST_CLICKS = 4

_FLAGS = [
    # Interception misses WebSockets, preconnects and the browser's own traffic. With no proxy and no name that
    # resolves (the rule covers IP addresses too), they have nowhere to go.
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    # WebRTC's UDP alone needs no resolver. The switch has one name in Chrome and another in its headless shell.
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    f"--js-flags=--max-old-space-size={MAX_HEAP_MEGABYTES}",
]
_WITHOUT_WEBRTC = "delete window.RTCPeerConnection; delete window.webkitRTCPeerConnection"
_TEXT_LENGTH = "document.readyState === 'loading' ? -1 : (document.body?.innerText ?? '').trim().length"
_SERIALIZE = """([links, limit]) => {
    for (const href of links) (document.body ?? document.documentElement)
        .appendChild(document.createElement('a')).href = href;
    const html = document.documentElement.outerHTML;
    return html.length > limit ? null : '<!DOCTYPE html>' + html;
}"""

# Small elements that may be a switch, each with its labels, and with what its markup calls it. None sends a form.
_CONTROLS = """() => {
    const all = [...document.querySelectorAll('a,button,option,label,input,li,span,div,img,p,b,[onclick],[role]')];
    window.bicrawlControls = all.filter(e => e.textContent.trim().length <= 40 && e.querySelectorAll('*').length < 7
        && !(e.form && /submit|image/.test(e.type) && e.form.elements.length > 5)).slice(0, 5000);
    return window.bicrawlControls.map(e => {
        const values = [...e.attributes].filter(a => /^(title|alt|aria-label|value|\\w*lang|id|data-.*)$/.test(a.name));
        const handed = (e.getAttribute('onclick') ?? '').match(/['"]([\\w-]+)['"]/)?.[1] ?? '';
        const flag = (e.getAttribute('src') ?? '').match(/([\\w-]+)\\.\\w+$/)?.[1] ?? '';
        return [[e.textContent.trim(), handed, flag, ...values.map(a => a.value.slice(0, 40))],
                e.cloneNode().outerHTML.slice(0, 300), e.querySelectorAll('*').length];
    });
}"""
_USE = """at => {
    const control = window.bicrawlControls[at], list = control.closest('select');
    if (!list) return control.click();
    control.selected = true;
    for (const type of ['input', 'change']) list.dispatchEvent(new Event(type, {bubbles: true}));
}"""
_TEXT = "document.body?.innerText ?? ''"

Fetch = Callable[[str], Response | None]

log = logging.getLogger(__name__)


class Switch(NamedTuple):
    """How to bring a page into a language."""

    rank: Callable[[list[str], str], int]  # of a control, by its labels and its markup; 0 if it is no switch
    is_done: Callable[[str], bool]  # by the page's text


def _find_browser() -> str | None:
    return next(filter(None, map(shutil.which, BROWSERS)), None)


def missing() -> str | None:
    """What to install before pages can be rendered, if anything."""
    steps = []
    if not importlib.util.find_spec("playwright"):
        steps.append("the render extra (in the clone: pip install '.[render]', or uv sync --extra render)")
    if not _find_browser():
        steps.append("Chromium on PATH (on Debian: apt install chromium)")
    return f"install {' and '.join(steps)}" if steps else None


class _Tab:
    """One page in the browser. It lives on the browser's thread, and asks the caller's thread for each URL."""

    def __init__(self, response: Response, switch: Switch | None) -> None:
        self.wanted: queue.SimpleQueue[tuple[str, bool, Future[Response | None]] | None] = queue.SimpleQueue()
        self.requests_left = MAX_REQUESTS
        self._response, self._switch = response, switch
        self._served = self._may_reload = False
        self._under_way = 0
        self._navigations: dict[str, None] = {}

    async def run(self, browser: "Browser") -> bytes | None:
        context = await browser.new_context(service_workers="block", accept_downloads=False)
        try:
            await context.add_init_script(_WITHOUT_WEBRTC)
            await context.route("**/*", self._route)
            page = await context.new_page()
            await page.goto(self._response.url, wait_until="commit", timeout=0)
            await self._settle(page)
            if self._switch and not await self._use(page, self._switch) and not self._navigations:
                return b""
            html = await page.evaluate(_SERIALIZE, [list(self._navigations), MAX_BYTES])
            # The byte order mark outranks whatever charset the page and its headers still declare.
            return html.encode("utf-8-sig", "replace") if isinstance(html, str) else None
        finally:
            try:
                await asyncio.wait_for(context.close(), CLOSE_TIMEOUT)
            except TimeoutError:
                await browser.close()

    async def _use(self, page: "Page", switch: Switch) -> bool:
        """Use the likeliest controls in turn, as a visitor would. Returns whether the page is then in the language."""
        from playwright.async_api import Error

        tried: set[tuple[str, ...]] = set()
        while not switch.is_done(await page.evaluate(_TEXT)):
            controls = await page.evaluate(_CONTROLS)
            # A click on the innermost element reaches the handlers of those around it.
            ranked = [
                (switch.rank(labels, markup), -size, -at)
                for at, (labels, markup, size) in enumerate(controls)
                if (*labels, markup) not in tried
            ]
            rank, _, last = max(ranked, default=(0, 0, 0))
            if not rank or len(tried) == MOST_CLICKS:
                return False
            tried.add((*controls[-last][0], controls[-last][1]))
            self._may_reload = True
            for step in (page.evaluate(_USE, -last), self._settle(page)):
                try:
                    await step
                except Error:  # it has noted the choice, and loads itself again
                    await self._settle(page)
        return True

    async def _settle(self, page: "Page") -> None:
        waited = quiet = 0.0
        length = -1
        while waited < LONGEST_WAIT and (quiet < QUIET or length < LITTLE_TEXT):
            await asyncio.sleep(TICK)
            before, length = length, await page.evaluate(_TEXT_LENGTH)
            if (self._under_way and self.requests_left >= 0) or (length < 0 and not self._navigations):
                quiet = 0
            else:
                waited += TICK
                quiet = quiet + TICK if length == before else 0

    async def _route(self, route: "Route") -> None:
        from playwright.async_api import Error

        with suppress(Error):  # The page may have closed meanwhile.
            await self._answer(route)

    async def _answer(self, route: "Route") -> None:
        request = route.request
        url = clean(request.url)
        if request.is_navigation_request():
            own = request.url.partition("?")[0].partition("#")[0] == self._response.url.partition("?")[0]
            if not self._served or (self._may_reload and own and request.method == "GET"):
                self._served, self._may_reload = True, False
                await _fulfill(route, self._response, "text/html")
                return
            # "No content" keeps the page where it is. Where it wanted to go becomes a link for the crawler.
            if url and request.method == "GET" and len(self._navigations) < MAX_REQUESTS:
                self._navigations[url] = None
            await route.fulfill(status=204)
        elif request.resource_type == "stylesheet":
            # Bundlers give up on a view whose stylesheet fails to load.
            await route.fulfill(content_type="text/css", body="")
        elif url and request.method == "GET" and request.resource_type in ("script", "xhr", "fetch"):
            answer: Future[Response | None] = Future()
            self._under_way += 1
            try:
                self.wanted.put((url, request.resource_type == "script", answer))
                response = await asyncio.wrap_future(answer)
                await (_fulfill(route, response, "text/javascript") if response else route.abort())
            finally:
                self._under_way -= 1
        else:
            await route.abort()


async def _fulfill(route: "Route", response: Response, default_type: str) -> None:
    await route.fulfill(status=response.status, content_type=response.content_type or default_type, body=response.body)


class Renderer:
    """One browser for all threads, started on first use and again if it dies."""

    def __init__(self, deadline: float = DEADLINE) -> None:
        self.error: str | None = None  # Why the browser wouldn't start, once that has been tried.
        self._deadline = deadline
        self._slots = threading.BoundedSemaphore(MAX_OPEN_PAGES)
        self._browser_lock = threading.Lock()
        self._cache_lock = threading.Lock()
        self._scripts: dict[str, Response] = {}
        self._loop: asyncio.AbstractEventLoop | None = None
        self._playwright: Playwright | None = None
        self._browser: Browser | None = None
        self._suspect = False  # A page has failed, which may have been the browser's fault.

    def render(
        self,
        response: Response,
        fetch: Fetch,
        stopped: Callable[[], bool] = lambda: False,
        switch: Switch | None = None,
    ) -> bytes | None:
        """The page's DOM as UTF-8 HTML with a byte order mark, or None if it hung, crashed or was stopped.

        It is empty if the `switch` led nowhere. `fetch` is called on this thread, one URL at a time, and the
        deadline stands still meanwhile.
        """
        while not self._slots.acquire(timeout=TICK):
            if stopped():
                return None
        try:
            if stopped() or not (running := self._start()):
                return None
            tab = _Tab(response, switch)
            outcome = asyncio.run_coroutine_threadsafe(tab.run(running[0]), running[1])
            outcome.add_done_callback(lambda _: tab.wanted.put(None))
            try:
                self._serve(tab, fetch, stopped)
            finally:
                outcome.cancel()
            if stopped():
                return None
            if outcome.cancelled() or outcome.exception():
                self._suspect = True
                return None
            return outcome.result()
        finally:
            self._slots.release()

    def _serve(self, tab: _Tab, fetch: Fetch, stopped: Callable[[], bool]) -> None:
        """Answer a page's requests until it is finished or its time is up."""
        time_left = self._deadline

        def counted_fetch(url: str) -> Response | None:
            tab.requests_left -= 1
            return fetch(url) if tab.requests_left >= 0 and not stopped() else None

        while time_left > 0 and not stopped():
            start = time.monotonic()
            try:
                wanted = tab.wanted.get(timeout=TICK)
            except queue.Empty:
                continue
            finally:
                time_left -= time.monotonic() - start
            if not wanted:
                return
            url, is_script, answer = wanted
            if answer.set_running_or_notify_cancel():
                answer.set_result(self._script(url, counted_fetch) if is_script else _follow(url, counted_fetch))

    def _script(self, url: str, fetch: Fetch) -> Response | None:
        response = self._scripts.get(url) or _follow(url, fetch)
        if response and response.status == 200:
            with self._cache_lock:
                self._scripts.pop(url, None)
                self._scripts[url] = response
                size = sum(len(script.body) for script in self._scripts.values())
                while size > MAX_CACHED_BYTES or len(self._scripts) > MAX_CACHED_SCRIPTS:
                    size -= len(self._scripts.pop(next(iter(self._scripts))).body)
        return response

    def _start(self) -> "tuple[Browser, asyncio.AbstractEventLoop] | None":
        with self._browser_lock:
            if self.error:
                return None
            if not self._loop:
                self._loop = asyncio.new_event_loop()
                threading.Thread(target=_run_loop, args=(self._loop,), name="renderer", daemon=True).start()
            if self._suspect:
                self._suspect = False
                asyncio.run_coroutine_threadsafe(self._stop_if_stuck(), self._loop).result()
            if not self._browser or not self._browser.is_connected():
                try:
                    self._browser = asyncio.run_coroutine_threadsafe(self._launch(), self._loop).result()
                except Exception as error:  # Playwright's own errors can't be named where it isn't installed.
                    self.error = missing() or f"Chromium didn't start: {str(error).partition(chr(10))[0]}"
                    log.warning("Pages won't be rendered: %s", self.error)
                    return None
            return self._browser, self._loop

    async def _launch(self) -> "Browser":
        from playwright.async_api import Error, async_playwright

        if not (path := _find_browser()):
            raise FileNotFoundError("no browser on PATH")
        await self._stop()
        self._playwright = playwright = await async_playwright().start()

        async def launch(sandbox: bool) -> "Browser":
            return await playwright.chromium.launch(
                executable_path=path, args=_FLAGS, chromium_sandbox=sandbox, timeout=START_TIMEOUT * 1000
            )

        # Chromium's sandbox is not to be had as root, nor in most containers.
        if os.geteuid():
            with suppress(Error):
                return await launch(sandbox=True)
        return await launch(sandbox=False)

    async def _stop_if_stuck(self) -> None:
        """A browser that hangs, or whose driver has died, still counts as connected."""
        try:
            async with asyncio.timeout(CLOSE_TIMEOUT):
                if self._browser:
                    await (await self._browser.new_context()).close()
        except Exception:
            await self._stop()

    async def _stop(self) -> None:
        browser, playwright = self._browser, self._playwright
        self._browser = self._playwright = None
        for step in filter(None, (browser.close if browser else None, playwright.stop if playwright else None)):
            with suppress(Exception):  # Either may be dead already.
                await asyncio.wait_for(step(), CLOSE_TIMEOUT)

    async def _shut_down(self) -> None:
        await self._stop()
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        for task in tasks:
            task.cancel()
        if tasks:
            await asyncio.wait(tasks, timeout=CLOSE_TIMEOUT)

    def close(self) -> None:
        with self._browser_lock:
            if loop := self._loop:
                self._loop = None
                asyncio.run_coroutine_threadsafe(self._shut_down(), loop).result()
                loop.call_soon_threadsafe(loop.stop)


def _run_loop(loop: asyncio.AbstractEventLoop) -> None:
    # A page that is cut off leaves calls unanswered, which asyncio would report on the user's terminal.
    loop.set_exception_handler(lambda _, context: log.debug("Renderer: %s", context))
    loop.run_forever()
    loop.close()


def _follow(url: str, fetch: Fetch) -> Response | None:
    """Follow redirects here, since the browser would follow them without asking."""
    answer = follow(url, lambda hop, _: fetch(hop) or STOPPED)
    return answer if isinstance(answer, Response) and not 300 <= answer.status < 400 else None
