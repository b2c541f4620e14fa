"""Run files as DuckDB tables. The index holds nothing that the files do not."""
