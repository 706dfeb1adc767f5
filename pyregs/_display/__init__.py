"""R's printouts: a result lists its blocks, and one renderer makes text, another HTML."""
