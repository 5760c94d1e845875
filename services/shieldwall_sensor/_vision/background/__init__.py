"""The picture of the empty table, under changing light."""
