"""Connects agent clients to Pillbox, by editing their settings."""
