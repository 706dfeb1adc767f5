"""Conversion of the user's columns to R's types, and the caller's scope."""
