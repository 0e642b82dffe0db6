"""Scrapy as its manual sets it up for a broad crawl, at bicrawl's default politeness. It only downloads."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from scrapy import Spider
from scrapy.crawler import CrawlerProcess

SETTINGS = {
    "CONCURRENT_REQUESTS": 256,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 1,
    "DOWNLOAD_DELAY": 1,
    "RANDOMIZE_DOWNLOAD_DELAY": False,
    "ROBOTSTXT_OBEY": True,
    "REACTOR_THREADPOOL_MAXSIZE": 20,
    "COOKIES_ENABLED": False,
    "RETRY_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
    "LOG_LEVEL": "ERROR",
    # Breadth first. The default queue looks at every host for each request, and is slower with thousands.
    "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",
    "DEPTH_PRIORITY": 1,
    "SCHEDULER_MEMORY_QUEUE": "scrapy.squeues.FifoMemoryQueue",
}


class Download(Spider):  # type: ignore[misc]
    name = "download"

    def parse(self, response: Any) -> Iterator[Any]:
        yield from response.follow_all(css="a")


if __name__ == "__main__":
    os.environ.update(http_proxy=sys.argv[1], no_proxy="")
    process = CrawlerProcess(SETTINGS)
    process.crawl(Download, start_urls=Path(sys.argv[2]).read_text().split())
    process.start()
