"""The apps that come with Shieldwall, a folder each."""
