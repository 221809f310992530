"""Embedding models: one that runs here, and a connection's."""
