"""A commit's date, which its author is free to get wrong."""


def seconds(field: str) -> int:
    """For `%at` or `%ct`. Git prints nothing for a date that it cannot read, and accepts years that Python does not."""
    return int(field) if field.isdigit() and len(field) < 12 else 0
