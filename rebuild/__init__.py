"""`python -m rebuild` fits src/brownout/battery/weights.json to real logs."""
