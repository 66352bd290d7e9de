"""`python -m bosco` is the `bosco` command."""

from bosco.cli.main import main

main()
