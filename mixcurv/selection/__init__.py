"""Choosing a signature by trial fits. `mixcurv` itself exports the public names."""
