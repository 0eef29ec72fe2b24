"""One fit: its objective, pairs, start, schedule and training loop. Nothing here is public."""
