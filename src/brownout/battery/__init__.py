"""Battery estimation and brownout prediction. Nothing here imports wpilib."""
