"""Open changes, in the order in which a reviewer does best to open them."""
