"""The interface between the models and the tools that take a fit."""
