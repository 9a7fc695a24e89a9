"""One module a command. Each is named after it, and exposes it as `command`."""
