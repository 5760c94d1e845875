"""Addresses, keys and the client ends of the ZeroMQ sockets."""
