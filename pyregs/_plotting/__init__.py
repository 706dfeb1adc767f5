"""Low-level drawing. The only importer of matplotlib, which loads when the first plot is drawn."""
