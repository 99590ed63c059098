"""Read CSV files: logs in `reader`, and small user tables with `dialect.read_table`."""
