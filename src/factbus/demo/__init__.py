"""A narrated run on a local stack, with stand-ins for the consumers."""
