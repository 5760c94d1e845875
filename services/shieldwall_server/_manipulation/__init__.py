"""How fingers, hands and objects push and drag bodies."""
