"""Which agents there are, how they differ, and how each is launched."""
