"""Measurements on real histories and a real Gerrit."""
