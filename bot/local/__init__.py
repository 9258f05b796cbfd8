"""The owner's clone: what to review in it, and writing suggestions back."""
