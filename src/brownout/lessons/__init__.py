"""Four lessons on the layer that the robot runs. The computations are here, and the plots in `windows/`."""
