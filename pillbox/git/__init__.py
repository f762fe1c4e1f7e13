"""Everything that Pillbox asks of git."""
