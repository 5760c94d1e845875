"""Everything that the sensor writes apart from frames: TUIO, images, videos and reports."""
