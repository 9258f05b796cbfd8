"""A Transformer that reads a declaration and writes an edit script."""
