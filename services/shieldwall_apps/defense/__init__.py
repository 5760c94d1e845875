"""Base defence: two teams fire cannons at each other's bases, and block with their hands."""

from ._app import Defense
from ._pieces import BasePlan, Projectile
from ._powerups import PowerUp

__all__ = ["BasePlan", "Defense", "PowerUp", "Projectile"]
