"""From a query to ranked hits, and from a pill to those that say much the same."""
