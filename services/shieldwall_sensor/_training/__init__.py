"""Trains the tracker's network on simulated images. Only `train` and `unet` need PyTorch."""
