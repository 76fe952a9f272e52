"""From a raw record to its frequency, settled cycles and harmonics."""
