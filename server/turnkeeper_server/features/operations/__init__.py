"""What an operator needs: metrics, the audit trail, retention, and copying a database."""
