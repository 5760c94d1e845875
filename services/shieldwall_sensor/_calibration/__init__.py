"""The mapping from a source's coordinates to the table's."""
