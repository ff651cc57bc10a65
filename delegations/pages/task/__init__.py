"""Task cards, the Tasks list, Details and the overview."""
