"""Kernels for the CPU. They release the GIL, and `Backend.map` spreads them over threads."""
