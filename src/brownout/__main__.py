"""`python -m brownout` is the `brownout` command."""

from .cli import main

raise SystemExit(main())
