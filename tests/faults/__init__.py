"""The fault harness: real processes run many tasks while things break around them.

    python -m tests.faults cluster      # or serve, or pool; --help lists the sizes

It starts its own PostgreSQL, Redis and stand-in agents on loopback, and kills nothing else.
"""
