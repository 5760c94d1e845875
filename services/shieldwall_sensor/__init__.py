"""The sensor: images in, frames out."""
