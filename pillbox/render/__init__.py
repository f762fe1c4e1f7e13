"""What several features show in the same way, as text and as JSON."""
