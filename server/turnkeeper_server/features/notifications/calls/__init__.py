"""The handlers of this feature's methods."""
