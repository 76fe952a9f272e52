"""A result's files, among them one HTML report that opens offline."""
