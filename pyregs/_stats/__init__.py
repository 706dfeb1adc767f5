"""Statistics that use no fit: distributions, random draws and hypothesis tests."""
