"""A generated history and a throwaway Gerrit."""
