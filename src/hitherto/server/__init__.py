"""The web server: the page, the REST API, the socket and the proxy. It holds no rules of memory."""
