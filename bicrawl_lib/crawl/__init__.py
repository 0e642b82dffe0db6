"""Which request comes next, and what its answer means for the link repository, the page store and its site."""
