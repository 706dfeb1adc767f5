"""Subset and stepwise selection."""
