"""Phoenix's diagnostics server listens on every address, and no test needs it."""

from phoenix6 import unmanaged

unmanaged.set_phoenix_diagnostics_start_time(-1)
