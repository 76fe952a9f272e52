"""The laws' subset of Python, as standard Fortran in double precision."""
