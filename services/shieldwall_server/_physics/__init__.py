"""Entities, the pymunk step, and continuous collision of balls with shields."""
