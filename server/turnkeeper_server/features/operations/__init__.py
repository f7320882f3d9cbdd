"""What an operator needs: the audit trail, retention, and copying a database."""
