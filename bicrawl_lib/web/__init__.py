"""URLs, robots.txt, fetching, rendering and web archives."""
