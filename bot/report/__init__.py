"""Reviews and backtests as text, JSON and HTML."""
