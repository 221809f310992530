"""The rules of memory: scenes, recaps, their validity and the plan."""
