"""Values in, values out: no git, network, configuration or printing."""
