"""The buttons, and the history that the undo button steps through."""
