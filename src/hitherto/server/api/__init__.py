"""The REST API, one module a subject. Each route calls the library and shapes its answer."""
