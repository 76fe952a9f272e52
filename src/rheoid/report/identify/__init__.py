"""The files of `identify`."""
