"""Runs one pickled call from standard input. See `spaces.library.heavy`."""

import os
import pickle
import sys

# On a busy machine, the server's own threads come first.
os.nice(5)
function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
