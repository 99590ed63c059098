"""One module per subcommand, each with a one-line docstring, `add_arguments(parser)` and `run(args)`.

A module whose name starts with `_` is not a subcommand. All of them are imported for `--help`, so each
defers its slow imports to `run`.
"""
