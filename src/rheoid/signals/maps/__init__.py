"""Three-tone (MAPS) tests: their design, and the material functions in their records."""
