"""SQLite and PostgreSQL: connections, migrations, and what each spells differently."""
