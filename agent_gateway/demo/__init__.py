"""The scripted agent and sample workspace of `serve --demo`."""
