"""Kernel ridge regressors behind one interface, `base.Ridge`."""
