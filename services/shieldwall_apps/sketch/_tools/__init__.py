"""What a finger, a button or a key does to the canvas."""
