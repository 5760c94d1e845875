"""The server: the one true world and its rules. Apps use `shieldwall_server.api`."""
