"""The small web that `bicrawl demo` and the tests crawl."""
