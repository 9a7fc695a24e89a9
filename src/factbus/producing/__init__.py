"""Publishing events: at once through `Publisher`, or through the spool without waiting."""
