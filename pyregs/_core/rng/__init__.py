"""R's default random number generator, and samplers that consume it as R's do.

Every sampler consumes exactly the 32-bit words that R consumes, so later draws agree too.
"""
