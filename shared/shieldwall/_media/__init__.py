"""Fonts, typesetting and sounds, which the server and the displays both need."""
