"""Finding the points that are nearest to others, for the engine and for `statistics`."""
