"""The shell, components and Markdown."""
