"""Sound: what plays, how it is mixed, and the device that it goes to."""
