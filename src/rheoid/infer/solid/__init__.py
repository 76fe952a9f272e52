"""Fitting the laws for solids to stretch curves."""
