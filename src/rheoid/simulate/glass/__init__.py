"""The SGR model is an integral law, so it has solvers of its own."""
