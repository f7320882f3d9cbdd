"""What the commands need that run a server or a harness, or look after its data."""
