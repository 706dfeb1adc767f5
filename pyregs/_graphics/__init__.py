"""R's base graphics: the public functions that plot data, or add to a plot."""
