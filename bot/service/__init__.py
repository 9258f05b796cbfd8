"""The bot as a long-running service."""
