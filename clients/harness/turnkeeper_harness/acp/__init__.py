"""The conversation with one running agent, in the Agent Client Protocol (ACP)."""
