"""The stream between a table and its browsers: snapshots one way, touches the other."""
