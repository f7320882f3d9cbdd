"""Signed, stored and retried webhooks."""
