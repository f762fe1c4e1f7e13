"""Bottles and capsules, and the rules for reading and changing them."""
