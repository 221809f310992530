"""Users, their tokens and their limits."""
