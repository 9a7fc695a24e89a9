"""What an operator does to a running stack. The CLI and the API both call these."""
