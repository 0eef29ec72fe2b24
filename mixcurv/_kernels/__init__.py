"""Compiled code, on arrays and scalars only.

Modules at this level hold the mathematics that both devices share. ``cpu`` and ``cuda`` hold
modules of the same names with the same host functions; ``backend.Backend`` picks between them.
"""
