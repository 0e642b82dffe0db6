"""`python -m bicrawl_lib` is the `bicrawl` command."""

from bicrawl_lib.cli.main import main

main()
