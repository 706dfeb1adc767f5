"""R's formula language: the parser, terms, evaluation, bases and contrasts."""
