"""Source files to outlines, with tree-sitter."""
