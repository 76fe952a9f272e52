"""A result as one HTML file that opens offline."""
