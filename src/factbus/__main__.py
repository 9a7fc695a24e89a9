"""`python -m factbus` is the `factbus` command."""

from factbus.cli.main import main

main()
