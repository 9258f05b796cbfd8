"""The only code that speaks to Gerrit."""
