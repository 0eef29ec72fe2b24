"""Compiled code, on arrays and scalars only.

Modules at this level hold the mathematics that both devices share. Each module of kernels in
``cuda`` has a twin in ``cpu`` with the same host functions; ``backend.Backend`` picks between them.
"""
