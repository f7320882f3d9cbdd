"""Configuration, the data folder, start and stop. It builds the other layers and joins them."""
