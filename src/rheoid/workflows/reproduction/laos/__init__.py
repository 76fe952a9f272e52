"""The study of the LAOS paper, which docs/reproduce.md cites."""
