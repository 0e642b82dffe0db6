"""URLs, robots.txt and opt-outs, politeness, requests and rendering."""
