"""One fit: its data, its start, its schedule and the training loop. Nothing here is public."""
