import os
import select
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from bicrawl_lib.fetch import render
from bicrawl_lib.fetch.render import Renderer, missing
from bicrawl_lib.fetch.responses import Response

needs_browser = pytest.mark.skipif(bool(missing()) and not os.environ.get("CI"), reason=missing() or "")
needs_proc = pytest.mark.skipif(not Path("/proc/self/stat").exists(), reason="finds processes in /proc")
FILLER = "<p>Enough text to show that this page has finished loading.</p>"


def page(script, html=FILLER, url="http://site.test/"):
    return Response(url, 200, {"content-type": "text/html; charset=utf-8"}, f"{html}<script>{script}</script>".encode())


class Files:
    """Stands in for the crawler's fetching."""

    def __init__(self, files=None, delay=0):
        self.files, self.delay, self.asked = files or {}, delay, []

    def __call__(self, url):
        path = url.removeprefix("http://site.test")
        self.asked.append(path)
        time.sleep(self.delay)
        body = self.files.get(path)
        return Response(url, 200, {}, body.encode()) if isinstance(body, str) else body


@pytest.fixture(scope="module")
def renderer():
    with closing(Renderer()) as renderer:
        yield renderer


def parents():
    """The parent of each living process."""
    found = {}
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, parent = stat.read_text().rpartition(")")[2].split()[:2]
            if state != "Z":
                found[int(stat.parent.name)] = int(parent)
    return found


def descendants(pid):
    table, family = parents(), {pid}
    while more := {child for child, parent in table.items() if parent in family} - family:
        family |= more
    return family - {pid}


def test_missing_browser_is_named_and_renders_nothing(monkeypatch):
    monkeypatch.setattr(render, "BROWSERS", ())
    assert "Chromium" in missing()
    with closing(Renderer()) as renderer:
        assert renderer.render(page(""), Files()) is None
        assert renderer.error == missing()


@needs_browser
def test_shell_is_filled_from_fetched_data_and_its_script_is_fetched_once(renderer):
    files = Files(
        {
            "/app.js": Response("http://site.test/app.js", 302, {"location": "/app2.js"}, b""),
            "/app2.js": "fetch('data').then(r => r.text()).then(t => document.body.innerHTML = t)",
            "/zh/data": f"<h1>图书馆</h1>{FILLER}",
            "/km/data": f"<h1>បណ្ណាល័យ</h1>{FILLER}",
        }
    )
    for language, title in (("zh", "图书馆"), ("km", "បណ្ណាល័យ")):
        shell = page("", "<body><script src=/app.js></script>", f"http://site.test/{language}/")
        assert f"<h1>{title}</h1>" in renderer.render(shell, files).decode()
    assert files.asked == ["/app.js", "/app2.js", "/zh/data", "/km/data"]


@needs_browser
def test_gbk_page_filled_by_a_timer_comes_out_as_utf8(renderer):
    html = f"<meta charset=gbk><body><script>setTimeout(() => document.body.innerHTML = '中文{FILLER}', 900)</script>"
    response = Response("https://site.test/", 200, {"content-type": "text/html"}, html.encode("gbk"))
    assert "<body>中文<p>" in renderer.render(response, Files()).decode("utf-8-sig")


@needs_browser
def test_only_scripts_and_data_are_asked_for_and_only_by_get(renderer):
    html = f"""{FILLER}<img src=/a.png><link rel=stylesheet href=/a.css><video src=/a.mp4></video>
        <style>@font-face {{font-family: f; src: url(/a.woff)}} p {{font-family: f}}</style>
        <link rel=prefetch href=/next><iframe src=/frame></iframe>"""
    script = "fetch('/post', {method: 'POST'}); navigator.sendBeacon('/beacon'); alert('Hello'); fetch('/refused')"
    files = Files()
    assert b"Enough text" in renderer.render(page(script, html), files)
    assert files.asked == ["/refused"]


@needs_browser
def test_page_that_leaves_stays_and_gains_a_link(renderer):
    files = Files()
    html = renderer.render(page("location.href = '/en/'"), files).decode()
    assert FILLER in html and '<a href="http://site.test/en/">' in html
    assert files.asked == []


@needs_browser
def test_browser_opens_no_connection_of_its_own(renderer):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(("127.0.0.1", 0))
        here, datagrams = f"127.0.0.1:{tcp.getsockname()[1]}", f"127.0.0.1:{udp.getsockname()[1]}"
        ways = [
            f"new WebSocket('ws://{here}/')",
            f"new WebTransport('https://{datagrams}/')",
            "new EventSource('/events')",
            "navigator.serviceWorker.register('/worker.js')",
            f"""new Worker(URL.createObjectURL(new Blob(["new WebSocket('ws://{here}/'); fetch('http://{here}/')"])))""",
            "new SharedWorker('/worker.js')",
            "open('/popup')",
            "fetch('/moved')",
            f"""const peer = new RTCPeerConnection({{iceServers: [{{urls: 'stun:{datagrams}'}}]}});
                peer.createDataChannel(''); peer.setLocalDescription()""",
        ]
        script = "".join(f"try {{ {way} }} catch {{}}\n" for way in ways) + "document.title = 6 * 7"
        html = f"""{FILLER}<link rel=preconnect href=http://{here}><link rel=prefetch href=/next>
            <script type=speculationrules>{{"prefetch": [{{"urls": ["/guess"]}}]}}</script>"""
        files = Files({f"http://{here}/moved": Response(f"http://{here}/moved", 302, {"location": "/target"}, b"")})
        assert b"<title>42" in renderer.render(page(script, html, f"http://{here}/"), files)
        assert f"http://{here}/target" in files.asked
        assert select.select([tcp, udp], [], [], 0.2)[0] == []


@needs_browser
def test_page_that_never_stops_asking_is_bounded(renderer, monkeypatch):
    monkeypatch.setattr(render, "MAX_REQUESTS", 5)
    files = Files({"/more": "more"})
    assert b"Enough text" in renderer.render(page("(function ask() { fetch('/more').finally(ask) })()"), files)
    assert len(files.asked) == 5


@needs_browser
def test_hung_page_is_cut_off_while_a_page_waiting_on_the_hosts_delay_is_not(renderer, monkeypatch):
    monkeypatch.setattr(renderer, "_deadline", 5)
    slow = Files({"/slow": "Worth the wait"}, delay=5.5)
    waiting = page("fetch('/slow').then(r => r.text()).then(t => document.title = t)")
    with ThreadPoolExecutor() as pool:
        hung = pool.submit(renderer.render, page("while (true);"), Files())
        assert b"<title>Worth the wait" in renderer.render(waiting, slow)
        assert hung.result() is None


@needs_browser
def test_page_that_is_stopped_asks_for_nothing_more(renderer):
    files = Files({"/more": "more"})
    endless = page("(function ask() { fetch('/more').finally(ask) })()")
    assert renderer.render(endless, files, stopped=lambda: len(files.asked) >= 2) is None
    assert len(files.asked) == 2


@needs_browser
@needs_proc
def test_browser_that_died_is_replaced():
    others = descendants(os.getpid())
    with closing(Renderer()) as renderer:
        renderer._start()
        drivers = {pid for pid, parent in parents().items() if parent == os.getpid()} - others
        ours = drivers.union(*map(descendants, drivers))

        def kill(url):
            for pid in ours:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)

        assert renderer.render(page("fetch('/')"), kill) is None
        assert b"Enough text" in renderer.render(page(""), Files())


@needs_browser
@needs_proc
def test_no_process_outlives_a_killed_crawler():
    code = """if True:
        import time
        from bicrawl_lib.fetch.render import Renderer, Response
        page = Response("http://site.test/", 200, {}, b"<script>fetch('/'); setTimeout(() => {for (;;);}, 99)</script>")
        Renderer().render(page, lambda url: print(flush=True) or time.sleep(60))"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as crawler:
        crawler.stdout.readline()
        family = descendants(crawler.pid)
        crawler.kill()
    assert len(family) > 2
    deadline = time.monotonic() + 40
    while family & parents().keys() and time.monotonic() < deadline:
        time.sleep(0.1)
    assert not family & parents().keys()
