"""Output formats for analyzed matches: HTML, CSV, .wpilog, plots and terminal text."""
