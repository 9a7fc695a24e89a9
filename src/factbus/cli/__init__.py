"""The `factbus` command."""
