"""The server's sockets, with their authentication and limits."""
