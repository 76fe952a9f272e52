"""The files of `monitor`."""
