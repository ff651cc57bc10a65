"""The Room page, Tasks, Agents and Settings → Executors."""
