"""Telling people what happened: webhooks and the digest."""
