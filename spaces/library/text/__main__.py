"""Runs one pickled call from standard input. See `spaces.library.heavy`."""

import pickle
import sys

function, arguments = pickle.load(sys.stdin.buffer)
pickle.dump(function(*arguments), sys.stdout.buffer)
