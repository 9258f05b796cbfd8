"""Suggested revisions."""
