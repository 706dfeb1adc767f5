"""Penalized regression: ridge, the elastic net, lars and the group penalties."""
