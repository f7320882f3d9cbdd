"""The files in which people write tasks. The command line and the server's inbox both read them."""
