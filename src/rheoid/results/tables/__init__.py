"""Results as columns under `name [unit]` headers, for CSV files and DataFrames."""
