"""The tools and callbacks that agents use."""
