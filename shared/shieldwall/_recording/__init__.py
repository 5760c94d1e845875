"""Files of input: MCAP recordings and JSON lines."""
