"""Ready-made entities: cards, marbles, soft bodies and cloth."""
