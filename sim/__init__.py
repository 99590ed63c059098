"""The example robots' physics, on `brownout.simulation`. `python -m sim` plays a scripted match."""
