"""Usage: what each turn cost in money, tokens and time. It outlasts sessions and tasks."""
