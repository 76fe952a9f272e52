"""The files of `blow`."""
