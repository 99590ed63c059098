"""Log analysis: replay, metrics, diagnosis and model fitting. Output formats are in `report`."""
