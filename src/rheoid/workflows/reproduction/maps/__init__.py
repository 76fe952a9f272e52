"""The study of the MAPS paper, which docs/reproduce.md cites."""
