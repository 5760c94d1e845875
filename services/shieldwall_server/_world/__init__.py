"""What an app sees: the `App` base class and its `World`."""
