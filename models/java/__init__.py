"""Java source as declarations, tokens and edits."""
