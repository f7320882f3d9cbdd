"""The Turnkeeper server. Its layers are app, transports, features, api, engine and db."""
