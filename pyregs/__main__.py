"""python -m pyregs: run an example."""

import argparse

from pyregs._demo import DEMOS, demo

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m pyregs", description="Run an example.")
    parser.add_argument("name", nargs="?", default="state", choices=DEMOS)
    parser.add_argument("--plots", metavar="DIR", help="save the plots in this directory")
    demo(**vars(parser.parse_args()))
