"""The HTML pages, with the style that they share."""
