"""The classical hypothesis tests of R's stats package."""
