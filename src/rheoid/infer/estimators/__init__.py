"""Estimators that are trained once on simulations, and then answer at once with NumPy alone.

They know parameters and features, and no model or test.
"""
