"""The PMCost paper's own features and classifier: the baseline that the default is measured against."""
