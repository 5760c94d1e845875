"""What an operator needs of a running table: health, use, volume and opening hours."""
