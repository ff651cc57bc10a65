"""Real servers, checked replies, and ratios within one run. See docs/performance.md."""
