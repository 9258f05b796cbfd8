"""Estimates of review rounds."""
