"""The measures of one settled cycle."""
