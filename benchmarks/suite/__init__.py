"""The parts of `everything.py`."""
