"""The types and small algorithms that the whole sensor uses."""
