import multiprocessing
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from bicrawl_lib.extract.confined import CRASHED, TOO_MUCH_MEMORY, TOO_SLOW, OverLimit, confined
from bicrawl_lib.fetch import url_patterns
from bicrawl_lib.fetch.url_patterns import Rule, SlowRule

ENDLESS = re.match, "(a|aa)+$", "a" * 200 + "b"


def reason(*call, **limits):
    with pytest.raises(OverLimit) as caught:
        confined(*call, **limits)
    return caught.value.reason


def test_each_way_to_fail_is_named_and_spoils_no_later_call():
    assert reason(*ENDLESS, seconds=0.2) == reason(time.sleep, 600, seconds=0.02) == TOO_SLOW
    assert reason(exec, "kept = b'x' * 150_000_000; import time; time.sleep(60)", megabytes=100) == TOO_MUCH_MEMORY
    assert reason(bytes, 2**40) == TOO_MUCH_MEMORY
    assert reason(os.abort) == CRASHED
    with pytest.raises(ValueError, match="invalid literal"):
        confined(int, "x")
    assert confined(print, "noise", seconds=5) is None
    assert confined(os.getpid) == confined(os.getpid) != os.getpid()


def test_a_forked_daemon_with_threads_has_children_of_its_own():
    def work():
        with ThreadPoolExecutor(2) as pool:
            results.put((list(pool.map(lambda n: confined(abs, -n), range(20))), confined(os.getppid)))

    confined(os.getpid)
    context = multiprocessing.get_context("fork")
    results, worker = context.Queue(), context.Process(target=work, daemon=True)
    worker.start()
    assert results.get(timeout=60) == (list(range(20)), worker.pid)
    worker.join()


def test_a_busy_child_ends_by_itself_when_its_caller_is_killed():
    job = "import os; os.kill(os.getppid(), 9)\\nwhile True: pass"
    code = f"""import os; from bicrawl_lib.extract.confined import confined
print(confined(os.getpid), flush=True); confined(exec, "{job}", seconds=0.1)"""
    caller = subprocess.run([sys.executable, "-c", code], stdout=subprocess.PIPE)
    assert caller.returncode == -9
    give_up = time.monotonic() + 60
    try:
        while psutil.Process(int(caller.stdout)).status() != psutil.STATUS_ZOMBIE:
            assert time.monotonic() < give_up
            time.sleep(0.1)
    except psutil.NoSuchProcess:
        pass


def test_a_rule_that_backtracks_gives_up_and_still_serves_other_urls(monkeypatch):
    monkeypatch.setattr(url_patterns, "SLOW_MATCHES", 1)
    rule = Rule("/(a|aa)+$")
    for _ in range(3):
        with pytest.raises(SlowRule):
            rule.search("http://a.test/" + "a" * 200 + "b")
    assert (rule.search("http://a.test/aaa"), rule.sub(r"/\1x", "http://a.test/a")) == (True, "http://a.test/ax")


def test_a_nested_repeat_gives_its_answer_on_a_long_slug():
    assert not Rule("/news/([a-z]+-?)+/print").search("http://a.test/news/" + "the-river-rose-again-" * 9 + "2")
