"""How drawings move each other: pushing, rigid-body physics and depenetration."""
