"""Stretch and stress in a blown wall, from its measured outline."""
