"""What one Turnkeeper session has on the harness: its agent, its folder and its files."""
