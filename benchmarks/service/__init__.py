"""The bot on a real Gerrit: under faults, at scale, and on real changes."""
