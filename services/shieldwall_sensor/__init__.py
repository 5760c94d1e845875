"""The sensor service: turns camera images and touch input into frames of contacts and shields."""
