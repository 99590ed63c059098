"""Whole robot programs that use the power budget. Each marks its Brownout lines."""
