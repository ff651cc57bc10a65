"""What needs a member's attention, and the ways it reaches them."""
