"""Sparse solvers on a fixed dictionary, which is prepared once and asked frame after frame."""
