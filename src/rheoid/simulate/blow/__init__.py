"""Stretch blow moulding: an axisymmetric thick shell, a rod, a mould and a supply of air."""
