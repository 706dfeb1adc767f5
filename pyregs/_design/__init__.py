"""Where data enters: a formula and a frame, or x and y, become a checked `Design`."""
