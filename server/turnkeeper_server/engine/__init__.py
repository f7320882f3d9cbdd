"""The unit of work, group commit, caches, the outbox and several nodes. It knows no subject."""
