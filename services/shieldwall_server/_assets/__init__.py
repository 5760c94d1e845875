"""The pictures, fonts and sounds that apps name. All their files are read outside the tick."""
