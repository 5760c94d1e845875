"""Canvas files: the format, loading and saving, and export to SVG and PNG."""
