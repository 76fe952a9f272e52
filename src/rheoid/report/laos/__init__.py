"""The files of `laos`."""
