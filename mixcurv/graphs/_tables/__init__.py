"""Which column of a table means what. Files and DataFrames both come here as a `Sheet`."""
