"""Work on a chat's memory: the free upkeep, and the queue of model calls."""
