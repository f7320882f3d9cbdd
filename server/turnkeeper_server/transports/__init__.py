"""From bytes to calls, and from replies and notifications to bytes."""
