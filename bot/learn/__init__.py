"""Git and the models put together: mining, training and replay."""
