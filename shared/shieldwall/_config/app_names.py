"""Names of apps that both the server and its supervisor know."""

LAUNCHER = "launcher"  # whichever launcher the config chooses
BUILT_IN_LAUNCHER = "launcher@shieldwall"  # the app of last resort after a hang
