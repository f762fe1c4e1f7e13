"""What must not be stored or shown: credentials, and text that a reviewer cannot see."""
