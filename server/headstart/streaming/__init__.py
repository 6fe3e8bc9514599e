"""What to send each viewer next. Nothing here does I/O or reads a clock."""
