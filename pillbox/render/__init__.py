"""The model as text, JSON and Markdown."""
