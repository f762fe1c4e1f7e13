"""`pillbox hook`: from a client's event to the text that its model is given. It must start quickly."""
