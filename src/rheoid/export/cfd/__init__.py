"""A fluid as the dictionaries of rheoTool or OpenFOAM."""
