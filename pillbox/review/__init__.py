"""What people do with a bottle: check it, prune it, see what has changed, and commit it."""
