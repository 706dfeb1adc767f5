"""Data sets, file readers, and the base R functions for frames and vectors."""
