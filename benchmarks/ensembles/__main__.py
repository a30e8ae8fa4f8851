"""usage: python -m ensembles SECTION [WORD...]"""

import importlib
import sys

# A section imports only its own peers, and has a process to itself.
importlib.import_module(f"ensembles.{sys.argv[1]}").main(sys.argv[2:])
