"""Numba kernels: arrays in, arrays out. docs/architecture.md has the glossary and the method."""
