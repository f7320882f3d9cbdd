"""A whole session as one document. The command line and the server's HTTP route both write it."""
