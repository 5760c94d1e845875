"""Parts that many apps need: buttons, labels, photo cards and outlines."""
