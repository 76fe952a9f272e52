"""Fitting the soft glassy rheology model to sweeps and three-tone tests."""
